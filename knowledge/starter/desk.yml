# Acme is a fictional company: its people, policies, addresses and phone numbers are made up.
# Replace the ids and articles with your own, then run `desk check`.
#
# Each folder with an agent.yml is a specialist, and the documents in it are what it knows.
# Documents in general/ answer the questions that belong to no specialist.
name: Acme Help

# Use Slack ids, not names: a channel's is in its details, a person's under "Copy member ID".
help_channels: [C01HELP]  # where employees ask, with no need to mention the desk
escalation_channel: C01SUPPORT  # if it is private, its members are the staff; if not, add `staff:`
admins: [U01ADMIN]  # who may use the admin commands of /desk
backup: [U01ADMIN]  # who is told when an escalation waits too long

# When staff work. A specialist can set its own hours in agent.yml.
hours:
  timezone: America/Chicago
  days: [mon, tue, wed, thu, fri]
  start: "08:00"
  end: "17:00"
  holidays: US  # a country or region, such as DE or GB-ENG

# An urgent topic skips the articles: the requester gets `text`, and `contact` is alerted at any
# hour. A phrase matches when all its words are in one sentence, in any order, case or ending, so
# "laptop stolen" matches "Someone has stolen my laptop". Keep phrases specific: "lost laptop"
# would also raise the alarm for "I lost my laptop charger".
urgent:
  - name: Phishing
    agent: it
    contact: U01SECURITY
    text: >-
      Don't click anything else, reply or delete the message. If you entered your password, change
      it now at https://id.acme.example. If you opened an attachment, turn off Wi-Fi and leave the
      laptop on. Security answers at any hour on +1 312 555 0111. You won't be blamed for reporting.
    phrases:
      - got phished
      - been phished
      - received phishing
      - clicked phishing link
      - opened phishing
      - fell phishing
      - replied phishing
      - looks like phishing
      - think phishing email
      - suspicious email
      - suspicious link
      - suspicious attachment
      - suspicious text
      - clicked dodgy link
      - clicked strange link
      - clicked weird link
      - scam email
      - scam text
      - fake login page
      - password fake site
      - email pretending
      - email impersonating
      - CEO gift cards
      - account hacked
      - email hacked
      - account compromised
      - password compromised
      - unexpected MFA prompt

  - name: Lost or stolen device
    agent: it
    contact: U01SECURITY
    text: >-
      Call Security now on +1 312 555 0111, at any hour, so that they can lock the device. Then
      change your password at https://id.acme.example from another device. Don't try to get a
      stolen device back yourself.
    phrases:
      - laptop stolen
      - laptop stole
      - laptop theft
      - laptop snatched
      - laptop gone missing
      - laptop went missing
      - macbook stolen
      - macbook stole
      - computer stolen
      - phone stolen
      - phone stole
      - phone snatched
      - phone gone missing
      - phone went missing
      - iphone stolen
      - ipad stolen
      - tablet stolen
      - device stolen
      - security key stolen
      - report lost laptop
      - report lost phone
      - report lost device
      - lost work phone
      - lost company laptop
      - lost laptop bag
      - lost laptop somewhere
      - lost laptop airport
      - lost laptop train
      - left laptop train
      - left laptop taxi
      - left laptop bus
      - left laptop plane
      - left phone taxi
      - left phone train

  - name: Harassment
    agent: hr
    contact: U01HRSTAFF
    text: >-
      Thank you for speaking up. A member of HR will contact you privately, and you need not give
      details here. Acme forbids retaliation against anyone who raises a concern. To stay
      anonymous, call the ethics hotline on +1 800 555 0199, at any hour.
    phrases:
      - harassing me
      - being harassed
      - been harassed
      - feel harassed
      - sexually harassed me
      - report harassment
      - experiencing harassment
      - witnessed harassment
      - harassment complaint
      - colleague harassing
      - coworker harassing
      - boss harassing
      - bullying me
      - being bullied
      - been bullied
      - report bullying
      - manager bullying
      - discriminated against
      - report discrimination
      - retaliating against
      - touched inappropriately
      - groped
      - unwanted advances
      - sexual comments
      - sexual messages
      - inappropriate comments
      - racist comments
      - racist jokes
      - sexist comments
      - homophobic comments
      - racial slur
      - hostile work environment

  - name: Personal safety
    agent: hr
    contact: U01HRSTAFF
    text: >-
      If anyone is in danger, call the emergency services now: 911 in the US, 999 in the UK, 112 in
      Germany. Get somewhere safe if you can. A counsellor will talk with you in confidence at any
      hour on +1 800 555 0142, and a member of HR will contact you privately.
    phrases:
      - feel unsafe
      - don't feel safe
      - fear my safety
      - afraid my safety
      - worried my safety
      - am in danger
      - threatened me
      - threatened hurt
      - threatened kill
      - death threat
      - bomb threat
      - stalking me
      - being stalked
      - stalker
      - assaulted
      - attacked me
      - punched me
      - domestic violence
      - domestic abuse
      - abusive partner
      - weapon office
      - gun office
      - active shooter
      - suicide
      - suicidal
      - kill myself
      - want hurt myself
      - self harm
      - want to die
      - want end my life
