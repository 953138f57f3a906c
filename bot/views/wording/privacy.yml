# Receipts, exports and erasure.
button_erase: Erase for good
receipt_title: Who received your words
receipt_none: The desk holds nothing that you have written.
receipt_session: "Request {id}, {when}"
receipt_agents: "Agents: {agents}"
receipt_staff: "Staff and approvers: {staff}"
receipt_card: "Posted for staff in: {channels}"
receipt_channel: the channel of {team} (all its members)
receipt_lookers: "Who can look: {who}"
receipt_team: the staff of {team}
receipt_admins: the desk's admins
receipt_no_words: "{who} (its state and timeline, but no words)"
receipt_model: "Model provider: {providers}"
receipt_tools: "Connected systems: {tools}"
receipt_nobody: none
receipt_erased: "Erased: {when}, unless you write in it again"
receipt_erased_later: "Erased: {days} days after staff have finished with it"
receipt_older: "Your {count} older requests: `/desk receipt NUMBER` shows any of them."
receipt_unknown: You have no request with that number.
erase_who: Name the person, as in `/desk erase @name`.
erase_confirm: "This erases everything that the desk holds about {who}, including {count} requests, and cannot be undone. Messages in the chat app itself stay."
erased: "{who} has been erased, with {count} requests."
export_how: "An export includes private requests, so it does not pass through chat. On the server, run `desk export {id}`."
only_admins: Only the desk's admins can do that.
