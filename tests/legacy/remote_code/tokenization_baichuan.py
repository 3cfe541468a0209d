from typing import ClassVar

from sentencepiece import SentencePieceProcessor
from transformers import PreTrainedTokenizer


class BaichuanTokenizer(PreTrainedTokenizer):
    vocab_files_names: ClassVar = {"vocab_file": "tokenizer.model"}

    def __init__(self, vocab_file, **options):
        self.pieces = SentencePieceProcessor(model_file=str(vocab_file))
        super().__init__(**options)

    @property
    def vocab_size(self):
        return self.pieces.get_piece_size()

    def get_vocab(self):
        return {self.pieces.id_to_piece(index): index for index in range(self.vocab_size)}

    def _tokenize(self, text, **options):
        return self.pieces.encode(text, out_type=str)

    def _convert_token_to_id(self, token):
        return self.pieces.piece_to_id(token)

    def _convert_id_to_token(self, index):
        return self.pieces.id_to_piece(index)

    def convert_tokens_to_string(self, tokens):
        return self.pieces.decode_pieces(tokens) if tokens else ""
