"""The engines, each behind one streaming interface, and the queue and the supervisor in front of them."""
