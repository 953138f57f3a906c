# What staff read on and under an escalation's card.
button_claim: Claim
button_release: Release
button_reassign: Reassign
button_move: Move to another team
button_hand_back: Hand back
button_resolve: Resolve
button_reply: Reply
button_suggest: Suggest a reply
button_priority: Priority
button_use_draft: Edit and send

priority_urgent: "🔴 Urgent"
priority_high: "🟠 High"
priority_normal: "🔵 Normal"
priority_low: "⚪ Low"

card_title: "{requester} needs a person from {team}"
card_priority: Priority
card_status: Status
card_reason: Why
card_age: Escalated
card_summary: Summary
card_words: In their words
card_task: The task
card_facts: Known facts
card_tried: What the desk tried
card_step: "• {agent}: {text}"
card_restricted: An answer that drew on restricted material
card_nothing_tried: Nothing yet
card_sealed: The requester has not shared what they wrote. They have been asked to, and you can reply meanwhile.
card_partly_shared: The requester has shared only this much of the conversation.
shared_now: "{who}, the requester has shared their words. They are on the card."
not_shared: (A direct message, which its author has not shared.)
card_footer: "Session {id} · {where}"
card_ended: "{status} · Session {id}"
card_thread: Open the thread
card_direct: In a direct message. Its claimer answers with Reply. Talk under this card stays private.
card_waiting: Waiting for someone to claim it
card_claimed: Claimed by {who}
card_ended_resolved: Resolved by {who}
card_ended_handed_back: Handed back by {who}
card_ended_solved: The requester says that it is solved
card_ended_withdrawn: Withdrawn by the requester
card_ended_moved: Moved to another team
card_ended_closed: Closed

reason_asked: The requester asked for a person
reason_signalled: The agent judged that a person is needed
reason_failed: The agent could not carry on
reason_checks: The agent's replies failed their checks
reason_no_owner: No agent could take the request
reason_did_not_work: The documented steps did not work
reason_paused: The agent is paused, or out of service after repeated faults
reason_urgent: An always-urgent topic
reason_crashed: The desk could not process a message
reason_stepped_in: Staff replied in the thread

relayed: "{requester} wrote:"
relayed_to_claimer: "{who}, {requester} added:"
relayed_files: "Attached: {files}"
replied: "{who} replied to the requester:"
reassigned: "{by} assigned this to {who}."
moved_note: "{who} moved this here:"
urgent_alert: "An urgent request (session {id}) needs a person now. Its card is in {channel}."
urgent_card: "{contact}, this is urgent: {topic}."
draft: "A draft for session {id}, which only you can see:"
no_draft: The articles have nothing to suggest for this.
drafting: Writing a draft…

reply_title: Reply
reply_to: "To {who}, in request {id}"
reply_label: The requester sees this under your name
reply_submit: Send
reassign_title: Reassign
reassign_label: Who should have this?
reassign_submit: Reassign
move_title: Move to another team
move_label: Team
move_note_label: A note for them
move_submit: Move
hand_back_title: Hand back
hand_back_label: A note for the agent, which may pass it on to the requester
hand_back_submit: Hand back
priority_title: Priority
priority_label: Priority
priority_submit: Change

only_staff: Only the staff of {team} can do that.
only_claimer: "{who} has this request. Reassign it to yourself first."
own_request: This is your own request, so a colleague has to take it.
not_staff: "{who} is not on the staff of {team}, or is the requester."
claimed_already: "{who} has already claimed this."
secret_in_reply: That looks like it holds a password or key, which the desk does not carry. Nothing was sent.
escalation_over: This escalation is over.
sealed_no_draft: The requester has not shared the conversation yet.

undeliverable: "A post for session {id} could not be delivered to {where} ({code}). Check that the channel is not archived and that the app is a member, then see `/desk show {id}`."
undeliverable_notice: "A post could not be delivered to {where} ({code}). Check that the channel is not archived and that the app is a member."
over_budget: Today's model spending has reached the cap of {cap} dollars. The desk quotes articles until midnight UTC. The cap is `limits.daily_spend_usd` in desk.yml.
model_trouble: The model is failing ({code}), so the desk is quoting articles. `desk doctor` can say why.
broken_edit: "The desk folder has a mistake, so its last good settings are still in force. Removed and restricted articles are out already, and new ones wait:"
orphans_title: "Some requests belong to a specialist that the desk folder no longer has:"
orphans: "`{agent}` has {count} unfinished. If it was renamed, add `formerly: {agent}` to its agent.yml. Until then a private request goes to no other team."
orphans_not_private: "`{agent}` has {count} unfinished, and had private ones. Only a specialist with `private: true` can take them over."
files_skipped: "These files were skipped. The rest are serving:"
keywords_only: "The embedding model is not available, so search and routing use keywords only:"
more_problems: "…and {count} more, which `desk check` lists."
