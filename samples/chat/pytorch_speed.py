"""Times decoding in PyTorch's eager mode, as Speed does. Arguments: a model's folder, and "cuda" or "cpu".

A folder that has only a config.json is first given random weights.
"""

import sys
import time
from pathlib import Path

import torch
import transformers

TOKENS = 128
ROUNDS = 3

folder, device = Path(sys.argv[1]), sys.argv[2]
if not any(folder.glob("model*.safetensors")):
    config = transformers.AutoConfig.from_pretrained(folder)
    stated = (folder / "config.json").read_bytes()
    transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    (folder / "config.json").write_bytes(stated)

torch.set_grad_enabled(False)
for dtype in (torch.bfloat16, torch.float32):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device)
    for _ in range(ROUNDS):
        began, token, cache = time.perf_counter(), 1, None
        for _ in range(TOKENS):
            output = model(torch.tensor([[token]], device=device), past_key_values=cache, use_cache=True)
            token, cache = int(output.logits[0, -1].argmax()), output.past_key_values
        print(f"{TOKENS / (time.perf_counter() - began):.1f} tokens a second on {device}, in {dtype}")
