# What `desk report` says. A section has a title, a note, and names for its columns and rows.
report_title: "{name}: report"
report_period: "From {first} to {last}, {zone} time."
report_retention: "Requests are erased after {days} days, so the start of this period is incomplete."
report_private: "{count} private"
report_of: "{count} of {total}"
report_each: "{cost} a request"
report_as_table: Show as a table

report_volume: Volume
report_volume_note: Requests opened each day, and how many of them have been escalated.
report_outcomes: Outcomes
report_outcomes_note: What has become of those requests. Silence is not success. Escalated, reopened and private requests also count under how they ended.
report_times: Waiting times
report_times_note: Elapsed time, nights and weekends included. Claims and resolutions are timed from the escalation.
report_targets: Missed targets
report_targets_note: Escalations that passed a target, including those that are still waiting.
report_ratings: Ratings
report_ratings_note: What requesters said of the requests opened in this period.
report_cost: Cost by agent
report_cost_note: Model cost in US dollars. A request counts for each agent that called a model for it.
report_models: Model calls
report_models_note: By model, with the tier that uses it today. Tokens in include those read from the cache.
report_checks: Failed checks
report_checks_note: The share of each agent's model calls whose reply failed a check, and so was never sent.
report_retries: Retries
report_retries_note: Why replies failed. Each is tried again, and a person takes over when the tries run out.
report_tools: Tool calls
report_tools_note: By tool and outcome.

column_count: Count
column_share: Share
column_requests: Requests
column_escalated: Escalated
column_measured: Measured
column_median: Median
column_slow: 90% within
column_cost: Cost
column_cost_each: Per request
column_calls: Calls
column_tokens_read: Tokens in
column_tokens_written: Tokens out
column_failed: Failed
column_rate: Rate

figure_total: All requests
figure_solved: Confirmed solved
figure_solved_unaided: …of which with no escalation
figure_resolved: Resolved by staff
figure_silent: Went silent
figure_closed: Closed with no outcome
figure_unfinished: No outcome yet
figure_escalated: Escalated
figure_reopened: Reopened
figure_private: Private requests
figure_first_answer: To an agent's first answer
figure_claim: To a claim
figure_resolution: To resolution by staff
figure_escalations: All escalations
figure_missed_claim: Missed the target to claim
figure_missed_resolution: Missed the target to resolve
figure_good: Good
figure_bad: Not good
figure_unrated: Not rated
