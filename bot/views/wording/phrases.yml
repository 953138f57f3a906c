# What the desk listens for without a model. `|` gives alternatives for one word. Case, punctuation
# and English articles are ignored. A translation adds to these lists.
phrases:
  # Anywhere in a message: the requester wants a person.
  person:
    - talk|speak|chat to|with human|humans|person|someone|somebody|anyone|agent|staff|support|team|representative|technician|operator
    - talk|speak|chat to|with real|live|actual human|person|people|agent
    - need|want|get|prefer|like human|person
    - need|want|get|prefer|like real|live|actual human|person|agent
    - get|give|find me human|person|someone|somebody
    - connect|transfer|put|pass me to|with|through human|person|someone|somebody|agent|staff|support|real|live
    - put me through
    - help|answer|reply from human|person
    - help|answer|reply from real|actual human|person
    - real|actual|live human|person please|look|help
    - escalate this|it|please
    - please escalate
    - can|could human|person help|look|take
    - is there human
    - is anyone|anybody|someone there
    - open|raise|file|create ticket please|for
    - please open|raise|file|create ticket
  # Followed by a team's name, these ask for that team's staff.
  person_at:
    - talk|speak|chat to|with
    - talk|speak|chat to|with someone|somebody|anyone|person|human in|from|at
    - can|could someone|somebody from|in
  # As the whole message: the same.
  person_alone:
    - human|person|agent|operator|escalate|representative
    - real|live|actual human|person|agent
    - human|person|agent|operator please|pls|now|help
    - please human|person
    - human being
    - human being please
  # In the same clause as one of the above, these take it back.
  not_person:
    - dont|never need|want|have
    - do not need|want|have
    - no need
    - rather not
    - without having|needing
    - when|whenever|while|if i|we talk|speak|chat
    - will|ill|should talk|speak|chat
    - someone|somebody|person outside|external
    - human resources policy|policies|form|handbook|portal
    - person to approve|sign
  # With only these around it, a request for a person says nothing about the topic.
  filler:
    - i|id|im|we|you|me|just|really|please|pls|can|could|may|would|like|need|want|rather|let|to|about|this|it|no|instead|right
  # Made up of these alone, a message is a greeting.
  greeting:
    - hi|hello|hey|hiya|morning|afternoon|evening|yo|howdy
    - good morning|afternoon|evening|day
    - there|team|all|everyone|folks|again
  # Made up of these and pleasantries, a message says that the request is finished.
  done:
    - thats|that|this|it all|it|everything
    - that|this|it is|was all|it|everything
    - that|this|it worked|helped
    - that|this|it solved|fixed|did it
    - that|this|it did trick
    - all good|set|sorted|done|fixed
    - solved|fixed|sorted|resolved|bye|goodbye
    - its|it|problem|issue works|solved|fixed|sorted|resolved
    - works|working now
    - nothing else|more|further
    - no more questions
  # Made up of these alone, a message needs no answer.
  pleasantry:
    - thanks|thankyou|thx|ty|cheers|ok|okay|kk|cool|great|nice|perfect|awesome|brilliant|lol|haha|wow|yay|congrats|congratulations|welcome|same|agreed|noted|1|now
    - thank you
    - many thanks
    - so|very much
    - lot
    - for now|today|that|this|help|helping
    - for your help
    - got it
    - will do
    - sounds good
    - same here
    - well done
    - nice one|work
    - happy birthday|friday|monday|holidays|anniversary
    - happy new year
    - have good|great|nice|lovely weekend|day|evening|one
  did_not_work:
    - didnt|doesnt|hasnt|not work|help|fix|solve
    - still not|no|broken|failing|dropping|happening|same|cant|cannot|doesnt|wont|isnt
    - no luck|joy|change|difference
    - already tried|did|done
    - tried that|this|it
    - same problem|issue|error
  # Opening a channel message, these make it an announcement.
  announcement:
    - fyi|psa|reminder|announcement|announcing|attention|congrats|congratulations|kudos
    - heads up
    - update|notice on|about|from|for|we
    - friendly|quick|gentle|final reminder|update
    - just|please reminder|note|fyi|remember|welcome|join
    - we are|re pleased|excited|happy|delighted
    - were|im pleased|excited|happy|delighted
    - thanks|shoutout to|everyone|all
    - hi|hello|hey all|everyone|team|folks fyi|reminder|psa
  # Anywhere in a channel message, these make it a request, as a question mark does.
  request:
    - how do|can|to|does|should|many|much|long
    - where do|can|is|are|should
    - what|when|who|which is|are|do|does|can|should
    - whats|wheres|whos
    - can|could|may i|you|someone|somebody|anyone
    - does|has anyone
    - i|we need|want|lost|forgot|cant|cannot|havent
    - id like
    - i would like
    - need|please help
    - help me|with|please
    - cant|cannot|unable|wont|broken|error|crashes|stuck|fails|expired|declined|missing|died|cracked
    - not|isnt|doesnt|didnt|stopped work|load|connect|open|start|sync|print|show|arrive
    - locked out
    - keeps dropping|disconnecting|freezing|asking|restarting
  # The author is speaking of themselves, which an announcement seldom does.
  own:
    - i|im|ive|my|me
  # With one of these or of `own`, a message is a request if the classifier is sure of its team.
  hint:
    - issue|problem|trouble|question|request
  # Together in a sentence, in any order: a topic for a private specialist, if the desk has one.
  sensitive:
    - harassment|harassing|bullying|bullied|discrimination|discriminated|retaliation|racist|sexist|grievance|whistleblower|misconduct|disciplinary
    - pregnant|pregnancy|maternity|paternity|miscarriage|ivf|fertility|bereavement|funeral|divorce
    - medical|medication|surgery|cancer|chemotherapy|therapy|therapist|disability|depression|anxiety|burnout|suicide|suicidal|addiction|rehab|illness
    - mental health
    - confidential|confidentially|diagnosed|diagnosis|hiv
    - private|personal matter|issue|reasons
    - sick leave|note|pay|day
    - doctor|doctors note|appointment
    - parental|compassionate|adoption leave
    - salary|salaries|payslip|severance|redundancy|resign|resignation|garnishment|underpaid
    - pay raise|rise|cut
    - getting|being|got fired
    - laid off
    - performance improvement plan
    - complaint|complain manager|boss|colleague|coworker
  # In a session that a private specialist has had, these carry on from what was said to it.
  refers_back:
    - he|she|him|her|his|hes|shes|they|them|their|manager|boss|colleague|coworker
  # These raise an escalation's priority when no model judged it.
  blocked:
    - cant|cannot work
    - unable to work
    - urgent|urgently|asap|emergency|blocked
    - locked out
  affects_many:
    - whole|entire team|office|company|department|floor
    - everyone|everybody|nobody
    - all|none|several of us
