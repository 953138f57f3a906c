# Approvals, runbooks and plans.
button_approve: Approve
button_decline: Decline
button_answer: Fill in
button_cancel_run: Cancel
button_split: "Tell {team}…"

progress_pending: "▫️"
progress_ready: "⏳"
progress_calling: "⏳"
progress_waiting: "🙋"
progress_done: "✅"
progress_skipped: "➖"
progress_failed: "❌"
progress_blocked: "⛔"
progress_cancelled: "🚫"
plan_name: Your request
plan_title: Plan the work and sum it up
run_finished: "{name} is finished."
run_partly: "{name} did not finish."
run_cancelled: "Cancelled. What was already done stays done."
run_not_done: "Not done: {title}. {why}"
run_started: "{name} has started in your direct messages."
run_usage: "`/desk run NAME` starts a runbook. You can run: {names}"
help_run: "`/desk run NAME` starts a runbook, and `/desk run` lists them."
run_none: There is no runbook that you can start.
run_link: "Tracked in {link}."
run_link_label: the ticket
subscription_failed: "The runbook {name} failed at `{step}` for session {id}: {why}"

why_declined: "{who} declined it."
why_expired: Nobody answered in time.
why_blocked: A step before it did not finish.
why_refused: It is not allowed, or its details are not valid ({code}).
why_tool: The system reported an error.
why_checks: The result did not pass its checks.
why_failed: The agent could not do it.
why_over_budget: It ran out of budget.
why_out_of_time: It ran out of time.
why_unresolved: Staff did not finish it.
why_no_approver: There is nobody but the requester to approve it.
why_too_long: Its details are too long to show for approval.

form_goes_on: Your answers go to the people and systems that carry this out.
form_needed: "{title}: I need a few details."
form_submit: Submit
form_done: "{title}: thank you."
approval_confirm: "Please confirm: {title}"
approval_request: "{requester} needs your approval: {title}"
approval_call: "{agent} will call {tool} with exactly these arguments. It expires {when}."
approval_expires: It expires {when}.
approval_waiting: "{title}: that needs approval, so I've asked {who}. I'll tell you here."
approval_approved: "Approved by {who}: {title}"
approval_over: "Not carried out: {title}. {why}"
only_approver: Only its approver can do that.
tool_went_through: "That went through. The system says:"
tool_proposed: "(I proposed {title}, which now waits for approval or is under way.)"
tool_pending: "{title} has been asked for already, and is still under way."
card_changed: "⚠️ A change has already been made through a tool. `/desk show` names it."
task_by_staff: Staff dealt with this. Whether it could be done is for them to say.
tool_done: "Done: {title}"
tool_unknown: "It is not known whether this went through, and it will not be repeated. Please check, and finish it by hand if need be: {tool} {arguments}"
tool_sources: "Looked up with: {tools}"

task_for_staff: "A part of your request needs a person: {title}. To add anything, reply in this message's thread."
reason_task: A step of a plan or runbook needs a person
reason_unknown_result: A change may or may not have gone through
out_of_service: "{agent} has failed {count} times in a row and is out of service. Its requests go to staff, and it gets another try every {minutes} minutes."

split_offer: Part of that sounds like one for {team}. They have been told nothing. You can pass on just that part.
split_title: Pass part of it on
split_label: This is all that they will be told
split_submit: Send
split_sent: "You asked {team}:"
