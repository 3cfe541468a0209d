"""HTTP: one blueprint a protocol. Routes parse, call and format."""
