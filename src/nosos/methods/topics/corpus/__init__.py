"""From notes to bags of words, and the counts that a model keeps of them."""
