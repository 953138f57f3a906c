# Gaps, saved articles, recall and draft mode.
help_gaps: "`/desk gaps` ranks the questions that the articles did not answer. `/desk gaps it` covers one team."
help_articles: "`/desk articles` lists the articles that staff saved, to edit or remove."
help_recall: "`/desk recall` shows who was answered from an article that has since changed, and sends them a correction."

gaps_title: Gaps in the articles
gaps_none: No question is waiting for an article.
gaps_note: "From the last {days} days, and at most the latest {most} signs of a gap. To fill one, add a document, or answer it and choose Save as article."
gap_row: "{question}\n{team} · People: {people} · {counts} · Last asked {when}"
gap_unanswered: "No answer: {count}"
gap_escalated: "Escalated: {count}"
gap_rated: "Rated badly: {count}"
gap_filled: "✅ “{question}” now finds the article {title}"
report_gaps: Gaps in the articles
report_gaps_note: People whose question got no answer, was escalated or was rated badly, by agent. Staff see the questions with `/desk gaps`.
column_people: People
column_unanswered: No answer
column_rated: Rated badly

button_save_article: Save as article
button_review_article: Edit and approve
button_edit_article: Edit
button_remove_article: Remove
article_offer: Resolved. Would your answer help the next person who asks?
article_nothing: Staff wrote no reply here, so there is nothing to make an article from.
article_drafting: Writing a draft. You will get a note, which only you can see, when it is ready.
article_ready: "The draft of an article from session {id} is ready."
article_title: Article
article_title_label: The question, as the next person would ask it
article_text_label: The answer, in Markdown
article_submit: Approve
article_readers: "Once you approve it, {agent} gives this to anyone who may ask it."
article_scrubbed: The names of those who took part, personal email addresses, phone numbers and secrets have been taken out. Check for anything else that points to a person.
article_was_private: This conversation was private or restricted, and the article will not be.
article_title_length: "⚠️ Not saved: the question needs between 1 and {limit} characters."
article_text_length: "⚠️ Not saved: the answer can have at most {limit} characters."
article_secret: "⚠️ Not saved: this looks like it holds a password or key. Take it out, then approve again."
article_unreadable: "⚠️ Not saved: {cause}."
article_saved: "Saved {title}. {agent} answers from it now, and `/desk articles` can change it."
article_saved_already: "This is already saved as {title}. `/desk articles` can change it."
article_edited: "Saved {title}. If anyone was answered from the old version, `/desk recall` shows who."
article_unchanged: Nothing was changed.
article_gone: That article has been removed, or has moved to the desk folder.
article_remove_title: Remove article
article_remove_ask: "Remove {title}? It stops serving at once, and cannot be brought back."
article_removed: "Removed {title}."
articles_title: Saved articles
articles_none: None yet. After you answer and resolve a request, choose Save as article on its card.
article_row: "{title}\n{text}\n{team} · Approved by {who} {when}"
article_superseded: "This is not serving: the desk folder has `{path}`, which serves in its place."

button_recall: See who, and correct
button_let_stand: No correction needed
recalls_title: Answers from old versions
recalls_none: Nobody is waiting for a correction.
recall_changed: "{title} ({team}) has changed. Threads answered from an old version: {count}, the latest {when}."
recall_removed: "{title} ({team}) has been removed. Threads answered from it: {count}, the latest {when}."
recall_restricted: A restricted article
recall_row: "• {who} · {when} · {where}"
recall_elsewhere: "• Session {id}, in another chat app"
recall_others: "• Earlier or private, and not named here: {count}"
recall_title: Send a correction
recall_label: Each of these threads gets this once, with your name
recall_submit: Send
recall_empty: That was empty, so nothing was sent.
recall_sent: "Threads that were sent the correction: {count}."
recall_left: " Still to go, with `/desk recall`: {count}."
recall_stands: The earlier answers stand, and nobody was sent anything.
recall_done: That has already been dealt with. `/desk recall` lists what is left.
recall_current: The article is back to the version that they were given.
recalled: "A correction from {who} in {team}, about the earlier answer from {title}"

button_send_held: Send
button_edit_held: Edit
button_discard_held: Discard
reason_review: The agent is in draft mode
reason_discarded: Staff discarded the agent's reply
reason_unreviewable: The agent is in draft mode, and its reply drew on restricted material
review_card_title: "A reply to {requester} needs a check from {team}"
review_card_draft: "{agent} would reply"
review_card_unsourced: It cites no article.
review_card_waiting: Waiting for a check
review_card_sent: "Sent by {who}"
review_title: Edit the reply
review_label: The requester sees this under the agent's name
review_submit: Send
review_too_long: "A form holds {limit} characters, and this reply is longer. Send it as it is, or discard it and answer yourself."
review_waiting: "A person from {team} is checking the reply. It will appear here."
review_waiting_out_of_hours: "A person from {team} will check the reply. They are away now and back {when}."
review_edited: "Edited by a person from {team}"
agents_draft: "\nDraft mode · Sent unedited: {share} of {total} in {days} days · Edited: {edited} · Discarded: {discarded}"
agents_draft_unused: "\nDraft mode · No reply has been checked in {days} days"
agents_draft_private: "\nDraft mode · Sent unedited: {share}"

event_held: "A reply from {agent} was held for a check"
event_reviewed: "The reply was {verdict}"
event_review_ended: The check was over
event_article_saved: Saved as an article
event_recalled: "A correction was sent by {team}"
