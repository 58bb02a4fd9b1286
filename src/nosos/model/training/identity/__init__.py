"""Record identity: what a model keeps of each record, and how it knows one again."""
