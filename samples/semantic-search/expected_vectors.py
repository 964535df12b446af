"""Prints what the transformers library makes of some texts, for Compare. Argument: a model's name or folder."""

import json
import sys

import torch
import transformers

TEXTS = [
    "How do I free a tensor's memory?",
    "",
    "Caf\u00e9s in S\u00c3O Paulo\u2014$1,234.5!\n\t\u6771\u4eac \U0001f600 un\u00adbelievableness\u00a0x_y "
    + "z" * 101,
    "A long text is cut short. " * 40,
]

tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModel.from_pretrained(sys.argv[1])
cases = []
for text in TEXTS:
    tokens = tokenizer.encode(text, truncation=True, max_length=256)
    mean = model(torch.tensor([tokens])).last_hidden_state[0].mean(0)
    vector = [round(value, 7) for value in (mean / mean.norm())[:32].tolist()]
    cases.append(json.dumps({"text": text, "tokens": tokens, "vector": vector}))
print(f'{{"source": "transformers {transformers.__version__}", "cases": [', ",\n".join(cases), "]}", sep="\n")
