"""Writes reference.jsonl: all-MiniLM-L6-v2's tokens and vectors, from ONNX Runtime and Hugging Face's tokenizers.

It needs numpy, onnxruntime and tokenizers 0.22.

usage: reference.py TOKENIZER_JSON MODEL_ONNX > reference.jsonl
The files are tokenizer.json of sentence-transformers/all-MiniLM-L6-v2 and onnx/model.onnx of Xenova/all-MiniLM-L6-v2.
"""

import json
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

TEXTS = [
    "",
    "Get the weather forecast for a city.",
    "read_text_file: don't re-read ~/notes/*.md (max=1,024 B)!",
    "Crème brûlée à İstanbul — ¿qué tal? Straße",
    "使用必应搜索，天気を調べる 날씨 Погода ภาษาไทย",
    "tab\there\x00 zero\u200bwidth\u00a0space 🙂 unaffordableness " + "x" * 101,
    "Lists the open pull requests of a repository, newest first. " * 30,
]

tokenizer = Tokenizer.from_file(sys.argv[1])
tokenizer.no_padding()
tokenizer.enable_truncation(256)
session = onnxruntime.InferenceSession(sys.argv[2])
for text in TEXTS:
    tokens = tokenizer.encode(text).ids
    ids = np.array([tokens])
    state = session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})[0][0]
    mean = state.mean(axis=0)
    vector = [round(float(x), 6) for x in mean / np.linalg.norm(mean)]
    print(json.dumps({"text": text, "tokens": tokens, "vector": vector}, separators=(",", ":")))
