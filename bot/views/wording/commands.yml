# What /desk and App Home say.
button_previous: Previous
button_next: Next
button_show: Show
button_sessions: Sessions
button_queue: Queue
button_agents: Agents
button_stats: Stats
page: "{first}–{last} of {total}"

how_to_ask: To ask for help, send me a direct message or mention me in a channel.
access_everyone: For everyone
access_staff: For staff
access_readers: For looking into requests
access_admins: For admins
help_mine: "`/desk mine` lists your open requests."
help_receipt: "`/desk receipt` says who received your words, and when they will be erased."
help_help: "`/desk help` shows this list."
help_queue: "`/desk queue` lists the requests that need a person, most pressing first."
help_incident: "`/desk incident VPN is down` declares an outage. Alone, it lists the open ones."
help_sessions: "`/desk sessions` lists requests. Narrow it with `status:waiting`, `agent:it`, `requester:@name`, `older:2d` or `newer:4h`."
help_show: "`/desk show 42` tells one request's story. A link to its thread works too."
help_agents: "`/desk agents` shows each agent's articles, state and load."
help_stats: "`/desk stats 30` gives the figures for that many days. Alone, it covers 7."
help_pause: "`/desk pause finance` or `/desk pause all` sends an agent's requests to its staff."
help_resume: "`/desk resume finance` or `/desk resume all` lets it answer again."
help_reroute: "`/desk reroute 42 finance` gives a request to another team."
help_close: "`/desk close 42` closes a request and tells its requester."
help_erase: "`/desk erase @name` erases all that the desk holds about someone."
help_export: "`/desk export @name` says how to export it."

usage: "I could not follow that. {usage}"
did_you_mean: "Did you mean `{name}`?"
unknown_command: "There is no command “{typed}”. You can use {known}."
unknown_agent: "“{typed}” does not name one agent. The agents are {known}."
unknown_status: "“{typed}” is not a status. The statuses are {known}."
unknown_filter: "“{typed}” is not a filter. Use `status:`, `agent:`, `requester:`, `older:` or `newer:`."
unknown_span: "“{typed}” is not a length of time. Write it like `30m`, `4h`, `2d` or `1w`."
unknown_session: "There is no session {id}. `/desk sessions` lists them."
unknown_thread: That thread has no session that you can read.
name_a_session: "“{typed}” is neither a session's number nor a link to a thread."
name_a_requester: Type @ and pick the requester from the list that appears, or give their id.
older_or_newer: "Say which side of that age you want, as in `older:2d` or `newer:2d`."

status_open: Open
status_waiting: Waiting
status_claimed: Claimed
status_closed: Closed
team_staff: "{team} staff"
in_direct: In a direct message
private_row: "{id} · A private request · {status} · {age}"
unrouted_row: "{id} · A request that is not yet routed · {status} · {age}"
private_note: Only the staff of a private request's own team can look into it, and any request may be private until it is routed.

sessions_title: Sessions
sessions_row: "{id} · {requester} · {status} · {owner} · {age}"
sessions_none: No session matches.

mine_title: Your open requests
mine_row: "{id} · {title}\n{holder} · {age} · {where}"
mine_none: You have no open requests.
mine_private: A private request
mine_untitled: A request
mine_open: "With {owner}"
mine_waiting: "Waiting for {owner}"
mine_claimed: "Picked up by {owner}"

queue_title: Queue
queue_row: "{id} · {priority} · {requester} · {team} · {age}\n{details}"
queue_none: Nothing is waiting for a person.
queue_card: Open the card
queue_claim_by: "Target: {when}"
queue_resolve_by: "Target: {when}"
queue_claim_late: "⚠️ Due to be claimed {when}"
queue_resolve_late: "⚠️ Due to be resolved {when}"

show_title: "Session {id}"
show_usage: "Turns: {turns} · Model calls: {calls} · {cost}"
run_cost: "Tasks: {agents}. In all ${total}; the same tokens on the large tier would cost ${large}."
run_agent_cost: "{agent} ${cost}"
show_blackboard: Blackboard
show_note: "• `{key}` v{version}: {value}"
show_handoffs: Handoffs
show_objective: "{handoff} · “{text}”"
show_timeline: Timeline
show_restricted: This session drew on restricted material, so what its agents wrote is not shown.
show_sealed: This was said in a direct message, so its words and the notes drawn from them are not shown.
fact_requester: Requester
fact_status: Status
fact_agent: Active agent
fact_opened: Opened
fact_where: Where
fact_usage: Usage

# An event with no wording here is shown from its kind and codes.
event_looked_up: "{agent} {how}: {passages} new passages"
code_how_search: searched again
code_how_read: read an article
step_by: "by {who}"
step_handoff: "{source} → {target}: {why}"
step_call: "{agent} called {model} · {read} tokens in, {written} out · {cost}"
event_opened: Opened
event_offered: The desk offered its help
event_answered: "{agent} {mode}"
event_signal: "{agent} signalled {signal}"
event_check_failed: "A reply from {agent} was not sent: {check}"
event_model_failed: "The model failed for {agent} ({code})"
event_draft_dropped: "A draft from {agent} was dropped, as the session had moved on"
event_escalated: "Escalated to {team} · {reason}"
event_shared: "The requester shared their words with {team}"
event_alerted: "{contact} was alerted"
event_claimed: "{claimer} has it for {team}"
event_released: "Released to the queue of {team}"
event_prioritised: "Priority set to {priority}"
event_staff_replied: Staff replied from the card
event_overdue: "Overdue: {alert}"
event_escalation_ended: "Left the queue of {team}: {ending}"
event_rerouted: "Rerouted: {source} → {agent}"
event_moved_to_direct: Moved to a direct message
event_hushed: A colleague replied, so the desk went quiet
event_checked_in: The desk checked in
event_edited: A message was edited
event_deleted: A message was deleted
event_undeliverable: "A post could not be delivered ({code})"
event_closed: "Closed: {ending}"
event_reopened: Reopened
event_rated: "Rated {rating}"
code_why_classifier: the classifier was confident
code_why_delegated: the orchestrator delegated
code_why_topic_shift: the topic shifted
code_why_cycle: two specialists passed it back and forth
code_why_private_topic: the topic looked private
code_why_unavailable: the agent is not open to this requester
code_why_urgent: an always-urgent topic
code_why_done: the specialist was done
code_why_rerouted: a person rerouted it
code_mode_model: answered
code_mode_quote: answered in quote mode
code_mode_choice: asked the requester to pick a team
code_mode_incident: gave notice of an incident
code_check_empty: it was empty
code_check_citation: it cited a passage that was not supplied
code_check_link: it held a link that no passage has
code_check_summary: it was done without a summary
code_check_peer: it shifted topic without naming a peer
code_check_repeat: it repeated steps that did not work
code_alert_claim_reminder: staff were reminded to claim it
code_alert_claim_backup: the backup was told that it is unclaimed
code_alert_resolve_reminder: staff were reminded to resolve it
code_alert_resolve_backup: the backup was told that it is unresolved
code_alert_nudge: the claimer was nudged
code_ending_solved: confirmed solved
code_ending_silent: went silent
code_ending_resolved: resolved by staff
code_ending_handed_back: handed back
code_ending_withdrawn: withdrawn
code_ending_moved: moved to another team
code_ending_closed: no outcome given
code_rating_1: good
code_rating_-1: not good

agents_title: Agents
agents_row: "{name} `{id}` · {state}\nArticles: {articles} · Tier: {tier} · {load}"
agents_answering: Answering
agents_entry: "\nSkills: {skills} · Tools: {tools} · Input up to {limit} tokens · About ${cost} a task"
agents_paused: "⏸️ Paused"
agents_paused_by: "⏸️ Paused by {who} {when}"
agents_load: "Active in the last day: {recent}, with {unfinished} unfinished"
agents_private: Its load is private
paused_now: "Paused: {agents}. Requests go to staff until you use `/desk resume`."
paused_already: "Already paused: {agents}."
resumed_now: "Answering again: {agents}. Requests that are with staff stay with them."
resumed_already: "Not paused: {agents}."
reroute_done: "Session {id} is now with {owner}."
reroute_already: "Session {id} already belongs to {agent}."
reroute_tasks_only: "{agent} only does tasks, and takes no requests."
reroute_not_open: "{agent} is limited to an audience that the requester is not in."
close_done: "Session {id} is closed, and its requester has been told."

stats_title: "The last {days} days"
stats_today: Today
stats_days: "Give a number of days from 1 to {most}, as in `/desk stats 30`."
stats_times: "Median {median} · 90% within {slow}"
stats_nothing: None yet
stats_missed: "To claim: {claim} · To resolve: {resolve}"
stats_ratings: "👍 {good} · 👎 {bad}"
stats_cost: "{total} · {each} a request"
stats_note: "Outcomes overlap, and silence is not success. Requests are kept for {days} days. `desk report` has charts and more."
fact_requests: Requests
fact_unfinished: No outcome yet
fact_solved: Confirmed solved
fact_silent: Went silent
fact_escalated: Escalated
fact_reopened: Reopened
fact_first_answer: Time to first answer
fact_claim: Time to claim
fact_resolution: Time to resolution
fact_missed: Missed targets
fact_ratings: Ratings
fact_cost: Model cost

home_ask: "To ask for help, write in {channels} or send me a direct message."
home_footer: "Updated {when} · `/desk help` lists what else you can do."
health_title: The desk's health
health_well: "✅ Nothing needs your attention."
health_late: "⚠️ Escalations past their target: {count}"
health_stuck: "⚠️ Requests with a message unanswered for over {minutes} minutes: {count}. Check that a worker is running."
health_model_failed: "⚠️ Model failures in the last day: {count}"
health_undeliverable: "⚠️ Posts that could not be delivered in the last day: {count}"
health_incident: "⚠️ Open incident: {title}"
health_resting: "🚧 Out of service after repeated faults: {agents}"
agents_resting: "🚧 Out of service after repeated faults"
health_paused: "⏸️ Paused: {agents}"
health_skipped: "⚠️ Files skipped: {count}"
health_model: From the model
health_no_model: Quoted, as no model is set up
health_capped: "⚠️ Quoted, as today's spending has reached its cap"
health_spent: "{spent} of {cap}"
fact_with_agents: Open with agents
fact_with_staff: With staff
fact_answers: Answers
fact_spent: Spent today (UTC)
