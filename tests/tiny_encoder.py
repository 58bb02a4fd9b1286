"""A random encoder small enough for tests, made without a download."""

import string
from pathlib import Path


def write_tiny_encoder(folder: Path, chinese_rows: int = 72) -> Path:
    """Two layers of width 32 with 64 positions. A piece is one ASCII or common Chinese character."""
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    marks = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
    letters = string.ascii_lowercase + string.digits
    chinese = b"".join(
        bytes([row, cell]) for row in range(0xB0, 0xB0 + chinese_rows) for cell in range(0xA1, 0xFF)
    )
    pieces = [*marks.values(), *letters, *(f"##{letter}" for letter in letters), *string.punctuation]
    pieces += sorted(set(chinese.decode("gbk", "ignore") + "，。、；：？！（）") - set(pieces))
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_max_length=64, **marks).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = BertModel(config)
        # Pieces outweigh positions, as in a trained encoder, so that notes with the same words lie close.
        torch.nn.init.normal_(network.embeddings.word_embeddings.weight, std=0.1)
    network.save_pretrained(folder)
    return folder
