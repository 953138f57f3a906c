# What requesters read.
button_solved: That solved it
button_person: Talk to a person
button_wrong_team: Wrong team
button_new_request: New request
button_accept: Ask the desk
button_withdraw: I no longer need a person
button_share_all: Share this conversation with {team}
button_share_latest: Share only my latest question
button_choose_team: Choose another team
button_share: Share it with them
button_ask_privately: Ask privately instead
button_rate_good: "👍 Good"
button_rate_bad: "👎 Not good"
button_cancel: Cancel
button_close: Close

offer: Would you like the desk's help with this? Only you can see this note.
offer_taken: On it. The answer will appear in the thread.
greeting: Hello! What can I help you with?
sources: "Sources: {sources}"
source_dated: "{source} ({date})"
quoted: "Quoted from {source}"
closest: I'm not sure that the articles answer this. These are the closest that I found.
general_advice: This includes general advice that does not come from the desk's articles.
no_answer_to: "I found nothing on: {question}"
no_answer_choose: I couldn't find an answer to that in the articles I have. Which team's staff should I ask? The team that you choose will see this conversation.
no_source: This does not come from the desk's articles. A person can confirm it.
no_answer: I couldn't find an answer to that in the articles I have. A person can help.
choose: This looks like a question for another team. Pass it on, or talk to a person.
general_team: Something else
goodbye: Glad to help. Write here again if anything else comes up.
transferred: "{agent} has taken over from {previous}."
moved_to_direct: I've replied in a direct message.
you_asked: "You asked in {channel}:"
edited_copy: "Edited to:"
outsider: I can't share the company's articles here, but a person can help.
lookup_failed: I can't look up who you are just now, so I can't share the company's articles. Please try again shortly, or talk to a person.
too_long: That message has {length} characters and I can read {limit}. Please send the part that matters most, or talk to a person.
too_fast: That is more than {limit} messages in a minute. Please wait a moment and ask again, or talk to a person.
files_unread: "I did not read {files}."
files_only: I can't read attachments here. Please describe the problem in words, or talk to a person.
incident: "This is a known problem: {title}. I'll post each update here."
incident_latest: "Latest: {text}"
secret_masked: That looked like a password, key or card number, so I did not keep it. It is still visible in the chat, so please delete your message and change the secret.

escalated: I've passed this to {team}. A person will reply here.
escalated_out_of_hours: I've passed this to {team}. They are away now and back {when}. A person will reply here then.
escalated_urgent: I've alerted {contact}, and passed this to {team} as urgent.
urgent_unnamed: "Since this is private to {team}, {contact} has not been told who you are or what happened. Please contact them yourself as well."
already_escalated: "{team} already has this. A person will reply here."
already_claimed: "{who} has this, and will reply here."
pick_team: Which team is this for? The team that you choose will see this conversation. Until then, staff see nothing that you wrote here.
share_offer: "{team} can't see what you have written here unless you share it. They will see anything that you write here from now on."
share_rest: "{team} can't see what you have written here, beyond what they already had, unless you share it. They will see anything that you write here from now on."
latest_question: "Your latest question: {question}"
shared_all: "{team} can now see this conversation."
shared_latest: "{team} can now see that question."
shared_but_private: What you told a private team stays with them.
team_will_see: The team that you choose will see this conversation, from its start.
asked_last: "What you asked last:"
withheld_where: "You wrote it in {channel}. If you choose neither, I'll answer it here once they have finished."
withheld: That looked private, so I have not passed it to {team}.
claimed: "{who} from {team} has picked this up."
released: This is back in the queue for {team}. A person will reply here.
handed_back: "{who} handed this back to {agent}, who will answer here again."
rerouted: "{agent} has this now."
resolved: "{who} marked this as resolved. Write here again if it is not."
solved: Glad that solved it. Write here again if anything else comes up.
withdrawn: I've told {team} that you no longer need them.
new_request: Starting afresh. What can I help you with?
stepped_aside: Your earlier request is still with {team}, and continues in this thread.
rated: Thank you for the feedback.
closed_by_admin: "{who} closed this request. Write here again to reopen it."

wrong_team_title: Wrong team
wrong_team_label: Which team should have this?
wrong_team_submit: Move

only_requester: Only the person who asked can do that.
gone: That request no longer exists.
already_closed: That request is already closed.
no_such_team: That team is not available.
stale_button: That button no longer applies.
loading: One moment…
try_again: That did not go through. Please try again.
