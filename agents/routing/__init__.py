"""What is learnt from the desk folder: whose subject a message is, and what answers it."""
