"""Other organisations' agents, over A2A."""
