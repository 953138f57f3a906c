# What only Microsoft Teams needs.
teams_note: "From {channel}, for you alone:"
teams_thread: To answer this, choose Reply on it. A plain message goes to your newest request.
teams_sent_privately: I've replied in our chat.
teams_shortened: This was too long for Teams, so it has been shortened.
teams_someone: someone
teams_private_channel: a private channel
teams_chat: a one-to-one chat
teams_required: This needs an answer.
teams_bad_answer: "“{question}” needs a valid answer. Nothing was sent."
teams_about: Ask IT, HR and other teams for help, and reach a person when you need one.
teams_menu_home: Your requests and, for staff, the queue
teams_menu_mine: Your open requests
teams_menu_receipt: Who received your words
teams_menu_help: Every command that you can use
