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
# hour. A phrase matches when its words stand close together, in any order, case or ending, so
# "laptop stolen" matches "Someone has stolen my laptop". `a|b` is either word, and `a-b` both in a row.
# A word from `unless` in the same sentence rules a match out, as in "I lost my laptop charger".
urgent:
  - name: Phishing
    agent: it
    contact: U01SECURITY
    text: >-
      Don't click anything else, reply or delete the message. If you entered your password, change
      it now at https://id.acme.example. If you opened an attachment, turn off Wi-Fi and leave the
      laptop on. Security answers at any hour on +1 312 555 0111. You won't be blamed for reporting.
    phrases:
      - been phished
      - got phishing email|message|text|link
      - received|reporting phishing email|message|text|link
      - clicked|opened phishing link|email|attachment
      - fell|replied phishing
      - looks like phishing
      - think|might|possible phishing email|message|link
      - phishing attempt|attack
      - suspicious|dodgy|scam email|link|attachment|text|message|call
      - clicked strange|weird|malicious link
      - fake login|sign-in page
      - password|credentials fake|phishing site|page|website
      - email|message|someone pretending|impersonating
      - CEO|boss asking buy gift cards
      - account|email|password|laptop hacked|compromised
      - unexpected MFA prompt

  - name: Lost or stolen device
    agent: it
    contact: U01SECURITY
    text: >-
      Call Security now on +1 312 555 0111, at any hour, so that they can lock the device. Then
      change your password at https://id.acme.example from another device. Don't try to get a
      stolen device back yourself.
    phrases:
      - laptop|macbook|computer|device stolen|stole|theft|snatched
      - phone|iphone|ipad|tablet stolen|stole|theft|snatched
      - security key stolen|stole
      - laptop|macbook|phone|device gone|went missing
      - lost laptop|macbook|phone|iphone|device
      - left laptop|macbook|phone train|taxi|uber|bus|plane|airport|cafe
    unless:
      - laptop|macbook|phone charger|cable|adapter|password|stand|sleeve|number
      - lost file|code|connection|access|wifi|wi-fi|signal|power|sound|files|internet|network|vpn

  - name: Harassment
    agent: hr
    contact: U01HRSTAFF
    text: >-
      Thank you for speaking up. A member of HR will contact you privately, and you need not give
      details here. Acme forbids retaliation against anyone who raises a concern. To stay
      anonymous, call the ethics hotline on +1 800 555 0199, at any hour.
    phrases:
      - he|she|they|someone|keeps harassing|bullying
      - colleague|coworker|boss|teammate harassing|bullying
      - manager harassing|bullying me
      - am|i'm|was being harassed|bullied
      - been|feel harassed|bullied
      - sexually harassed me
      - report|experiencing|witnessed harassment|bullying|discrimination
      - harassment complaint
      - discriminated|retaliating against
      - touched inappropriately
      - groped
      - unwanted advances|touching
      - sexual|inappropriate comments|messages|remarks
      - racist|sexist|homophobic|transphobic comments|jokes|remarks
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
      - don't|not feel safe
      - fear|afraid|worried|scared my safety
      - am|i'm in danger
      - threatened me|hurt|kill|violence
      - death|bomb threat
      - stalking me
      - being stalked
      - stalker
      - assaulted
      - colleague|coworker|he|she attacked|punched me
      - domestic violence|abuse
      - abusive partner|husband|wife
      - weapon|gun office|building
      - active shooter
      - suicide|suicidal
      - kill-myself|harm-myself
      - want hurt-myself
      - self-harm
      - want-to-die
      - end-my-life
