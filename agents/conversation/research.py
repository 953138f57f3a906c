"""An agent's evidence for one message: what the desk finds for it, and what it looks up itself."""

from collections.abc import Sequence

from agents import tracing
from agents.conversation import prompting
from agents.conversation.workbench import Workbench
from agents.llm import flagging
from agents.llm.model import Json, Tool, ToolReply, ToolRequest
from agents.llm.transcript import Said
from agents.routing import retrieval
from agents.routing.expertise import Expertise
from agents.session.evidence import Batch, Evidence
from agents.session.turn import Lookup, Propose, Trail
from knowledge.articles import Article, Passage, Scope
from knowledge.search import keywords, questions, selection

# In characters. The first is about 3,000 words, and holds for each look-up too.
FOR_A_QUESTION = 21_000
MOST_CARRIED = 4 * FOR_A_QUESTION  # past this, the evidence starts afresh
MOST_LOOKUPS = 4  # for one message
CANDIDATES = 150
MORE_TITLES = 15
PLAINLY_WANTED = 8  # a restricted passage among this many of the best


def _strings(required: str, *optional: str) -> Json:
    properties = {name: {"type": "string"} for name in (required, *optional)}
    return {"type": "object", "properties": properties, "required": [required]}


SEARCH = Tool(
    "search_articles",
    "Search the desk's articles for more passages. Use the words, and the language, that the "
    "article would use.",
    _strings("query"),
)
READ = Tool(
    "read_article",
    "Read an article by its title, or one section of it by its heading.",
    _strings("title", "section"),
)


class Research:
    """Gathers the evidence, and offers two tools that add to it beside the agent's own."""

    def __init__(
        self,
        expertise: Expertise,
        scope: Scope,
        history: Sequence[Said],
        trail: Trail,
        bench: Workbench | None,
    ) -> None:
        self._expertise, self._scope, self._trail, self._bench = expertise, scope, trail, bench
        self._contents = expertise.index.contents
        self._question, self._room, self._lookups = "", 0, 0
        self.evidence = Evidence.carried(history, lambda key: expertise.index.passage(key, scope))
        self.more: list[Article] = []  # the next best articles, of which only titles are given
        # A desk's own tool cannot start with an underscore, so it keeps its name.
        taken = {spec.name for spec in bench.specs} if bench else set()
        self._tools = {("_" if t.name in taken else "") + t.name: t for t in (SEARCH, READ)}

    async def begin(self, question: str, context: Sequence[Said], room: int) -> None:
        """Add what the question needs. All the evidence together may take `room` characters."""
        self._question, self._room = question, room
        parts = dict.fromkeys([question, *questions.split(question)])
        searches = [
            await retrieval.search(self._expertise, self._scope, part, context, limit=CANDIDATES)
            for part in parts
        ]
        ranking = self._discreet(selection.merged(searches))
        wanted = min(FOR_A_QUESTION, room // 2)
        if selection.size(self.evidence.passages) > min(MOST_CARRIED, room - wanted):
            self.evidence = Evidence.afresh()
        known = self.evidence.keys
        if known and all(found.passages and found.passages[0].key in known for found in searches):
            wanted //= 2  # the topic is the same, so most of what matters is here already
        if not known or any(found.relevant for found in searches):
            self._add(selection.choose(ranking, self._contents, wanted, known))
        titles = {passage.article.title for passage in self.evidence.passages}
        others = {p.article.title: p.article for p in ranking if p.article.title not in titles}
        self.more = list(others.values())[:MORE_TITLES]
        self._note(self.evidence.passages, self.more)

    def shown(self, batch: Batch) -> str:
        return prompting.articles(batch, self.evidence, self._contents)

    @property
    def tools(self) -> list[Tool]:
        own = [Tool(name, tool.description, tool.schema) for name, tool in self._tools.items()]
        return [*(self._bench.tools if self._bench else ()), *(own if self._contents else ())]

    def recap(self) -> str:
        """What was looked up is in the evidence by now."""
        return self._bench.recap() if self._bench else ""

    async def use(self, requests: Sequence[ToolRequest]) -> list[ToolReply] | Propose:
        others = [request for request in requests if request.name not in self._tools]
        replies = await self._bench.use(others) if self._bench and others else []
        if isinstance(replies, Propose):
            return replies
        by_id = {reply.id: reply for reply in replies}
        return [by_id.get(request.id) or await self._look_up(request) for request in requests]

    async def _look_up(self, request: ToolRequest) -> ToolReply:
        if (tool := self._tools.get(request.name)) is None:
            return ToolReply(request.id, "There is no such tool.", ok=False)
        needed, section = tool.schema["required"][0], request.arguments.get("section") or ""
        wanted = request.arguments.get(needed)
        if not (isinstance(wanted, str) and wanted.strip() and isinstance(section, str)):
            return ToolReply(request.id, f"Give `{needed}` as text.", ok=False)
        room = min(FOR_A_QUESTION, (self._room - selection.size(self.evidence.passages)) // 2)
        self._lookups += 1
        if self._lookups > MOST_LOOKUPS or room <= 0:
            return ToolReply(request.id, "No more look-ups. Answer from what you have.", ok=False)
        agent = self._trail.agent.id
        with tracing.operation("execute_tool", tool.name, agent) as span:
            if tool is SEARCH:
                passages, note = await self._search(wanted[:1000], room)
            else:
                passages, note = await self._read(wanted, section, room)
            batch = self._add(passages)
            span.set_attribute("desk.passages", len(batch.passages))
        new = len(batch.passages)
        self._trail.lookups.append(Lookup(agent, "search" if tool is SEARCH else "read", new))
        text = "\n".join(filter(None, [self.shown(batch), prompting.section("notes", note)]))
        return ToolReply(request.id, text or "There is nothing that you do not have.", ok=True)

    async def _search(self, query: str, room: int) -> tuple[list[Passage], str]:
        found = await retrieval.search(self._expertise, self._scope, query, limit=CANDIDATES)
        ranking = self._discreet(selection.merged([found]))
        unseen = [passage for passage in ranking if passage.key not in self.evidence.keys]
        numbers = {passage.key: n for n, passage in enumerate(self.evidence.passages, 1)}
        had = [numbers[passage.key] for passage in ranking[:3] if passage.key in numbers]
        note = f"You already have the best matches: {had}." if had else ""
        return selection.choose(unseen, self._contents, room, self.evidence.keys), note

    async def _read(self, title: str, section: str, room: int) -> tuple[list[Passage], str]:
        if not (whole := [p for article in self._named(title) for p in self._contents[article]]):
            return [], "There is no article with that title. Search instead."
        wanted = set(keywords.tokens(section))
        within = [p for p in whole if wanted <= set(keywords.tokens(" ".join(p.headings)))]
        unseen = [passage for passage in within or whole if passage.key not in self.evidence.keys]
        if within and selection.size(unseen) <= room:
            return unseen, ""
        ranking = await self._expertise.ranked(unseen, f"{section} {self._question}")
        why = "It is too long to give whole" if within else "It has no such section"
        note = f"{why}, so these are its closest parts. Sections: {selection.outline(whole, 2000)}"
        return selection.choose(ranking, self._contents, room, self.evidence.keys), note

    def _named(self, title: str) -> list[Article]:
        """Of several articles with this title or path, those that the model has been shown."""
        wanted = " ".join(title.casefold().split())
        named = [
            article
            for article in self._contents
            if wanted in (article.title.casefold(), article.path.casefold())
            and self._scope.holds(article)
        ]
        shown = {*self.more, *(passage.article for passage in self.evidence.passages)}
        return [article for article in named if article in shown] or named

    def _discreet(self, ranking: list[Passage]) -> list[Passage]:
        """One restricted passage hides the agent's words from staff, so none comes as padding."""
        is_restricted = self._expertise.registry.is_restricted
        telling = (*ranking[:PLAINLY_WANTED], *self.evidence.passages)
        if any(is_restricted(passage.article) for passage in telling):
            return ranking
        return [passage for passage in ranking if not is_restricted(passage.article)]

    def _add(self, passages: Sequence[Passage]) -> Batch:
        batch = self.evidence.add(passages)
        self._trail.flagged += sum(flagging.mark_passage(p.text).flagged for p in batch.passages)
        self._note(batch.passages)
        return batch

    def _note(self, passages: Sequence[Passage], named: Sequence[Article] = ()) -> None:
        articles = {*named, *(passage.article for passage in passages)}
        self._trail.restricted |= any(map(self._expertise.registry.is_restricted, articles))
        self._trail.given = self.evidence.given
