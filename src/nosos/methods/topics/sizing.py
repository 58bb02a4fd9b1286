"""How many topics a stage gets."""

from collections.abc import Callable

from nosos.methods.topics.corpus import Corpus
from nosos.methods.topics.mixtures import Topics
from nosos.methods.topics.quality import perplexity
from nosos.methods.topics.settings import MAX_TOPICS, TopicSettings
from nosos.progress import track

PAPER_TOPICS = 10
_NOTES_A_FREE_TOPIC = 20
_WORTH_MORE_TOPICS = 0.02


def topic_count(settings: TopicSettings, corpus: Corpus, fit: Callable[[Corpus, int], Topics]) -> int:
    if isinstance(settings.topics, int):
        return settings.topics
    diseases = len(corpus.disease_names)
    training, testing = corpus.split(0.2, settings.seed + 1) if settings.topics else (corpus, None)
    if not testing:
        return min(max(2, diseases + free_topics(diseases, len(corpus), PAPER_TOPICS - diseases)), MAX_TOPICS)
    counts = track(candidates(diseases), "Choosing the number of topics")
    return best_count({count: perplexity(fit(training, count), testing.counts) for count in counts})


def free_topics(diseases: int, notes: int, at_least: int = 0) -> int:
    """Topics beyond one a disease, for subtypes and for themes that diseases share."""
    return min(max(diseases // 4, at_least), notes // _NOTES_A_FREE_TOPIC)


def candidates(diseases: int) -> list[int]:
    step = max(2, diseases // 3)
    return sorted({min(max(2, diseases) + more * step, MAX_TOPICS) for more in (0, 1, 2, 4, 8)})


def best_count(perplexities: dict[int, float]) -> int:
    """Fig. 4's choice: the fewest topics past which perplexity hardly falls."""
    good_enough = min(perplexities.values()) * (1 + _WORTH_MORE_TOPICS)
    return min(count for count, value in perplexities.items() if value <= good_enough)
