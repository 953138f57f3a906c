reason_over_budget: The request used up its budget of tokens
reason_out_of_time: The agent ran out of time
