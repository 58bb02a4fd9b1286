"""How many topics a first stage gets."""

from collections.abc import Callable

from nosos.methods.topics.analysis.quality import perplexity
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.models.trained import Topics
from nosos.methods.topics.settings import MAX_TOPICS, TopicSettings
from nosos.runtime.progress import track

PAPER_TOPICS = 10
_NOTES_A_FREE_TOPIC = 20
_WORTH_MORE_TOPICS = 0.02


def topic_count(settings: TopicSettings, corpus: Corpus, fit: Callable[[Corpus, int], Topics]) -> int:
    if isinstance(settings.topics, int):
        return settings.topics
    diseases = len(corpus.disease_names)
    training, testing = corpus.split(0.2, settings.seed + 1) if settings.topics else (corpus, None)
    if not testing:
        # Topics beyond one a disease find subtypes and shared themes, but soon only writers' habits.
        affordable = diseases + len(corpus) // _NOTES_A_FREE_TOPIC
        return min(max(2, diseases, min(PAPER_TOPICS, affordable)), MAX_TOPICS)
    counts = track(candidates(diseases), "Choosing the number of topics")
    return best_count({count: perplexity(fit(training, count), testing.counts) for count in counts})


def candidates(diseases: int) -> list[int]:
    step = max(2, diseases // 3)
    return sorted({min(max(2, diseases) + more * step, MAX_TOPICS) for more in (0, 1, 2, 4, 8)})


def best_count(perplexities: dict[int, float]) -> int:
    """Fig. 4's choice: the fewest topics past which perplexity hardly falls."""
    good_enough = min(perplexities.values()) * (1 + _WORTH_MORE_TOPICS)
    return min(count for count, value in perplexities.items() if value <= good_enough)
