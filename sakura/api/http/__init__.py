"""Reading a request and framing its reply, whatever its route."""
