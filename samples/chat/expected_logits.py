"""Prints what the transformers library makes of a chat, for Compare. Argument: a model's name or folder."""

import json
import sys

import torch
import transformers

MOST = 30
QUESTIONS = [
    "What is the capital of France?",
    "Write a Java method that adds two ints. " + "Keep it very short, please. " * 30 + "Thanks!",
    "It's 1,234.5 km to a caf\u00e9 in S\u00e3o Paulo,   isn't it?\n\t\u6771\u4eac \U0001f600 x\u00b2",
]

tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32)
messages = [{"role": "system", "content": "You are a helpful assistant."}]
known: list[int] = []
seen = ""
turns = []
for question in QUESTIONS:
    messages.append({"role": "user", "content": question})
    text = str(tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False))
    asked = tokenizer.encode(text.removeprefix(seen), add_special_tokens=False)
    known += asked
    output = model.generate(
        torch.tensor([known]), max_new_tokens=MOST, do_sample=False, output_logits=True, return_dict_in_generate=True
    )
    answer = [token for token in output.sequences[0, len(known) :].tolist() if token != tokenizer.eos_token_id]
    logits = output.logits[0][0]
    chosen = [*logits.topk(10).indices.tolist(), *range(0, len(logits), len(logits) // 30)]
    some = {token: round(logits[token].item(), 5) for token in chosen}
    turns.append(json.dumps({"question": question, "asked": asked, "logits": some, "answer": answer}))
    known += answer
    said = str(tokenizer.decode(answer))
    messages.append({"role": "assistant", "content": said})
    seen = text + said
source = f"transformers {transformers.__version__}, in floats"
print(f'{{"source": "{source}", "most": {MOST}, "turns": [', ",\n".join(turns), "]}", sep="\n")
