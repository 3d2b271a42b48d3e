# A choice takes the launch's value, or else its default, and the parser must take the flags.
# RUN: %python %s

import textwrap

from entry import TORCHRUN, expect

BODY = """\
    net = {'fsdp': FSDP, 'ddp': DDP}[mode](model)
    clip_grad_norm_(net.parameters(), 1.0)"""
CONFIG = "from dataclasses import dataclass\n@dataclass\nclass Config:\n  mode: str = 'ddp'\n"
PARSER = "parser = argparse.ArgumentParser()\nparser.add_argument('--mode', default='ddp')\n"
FILES = {"ddp.yaml": "mode: ddp\n", "fsdp.yaml": "mode: fsdp\n"}

for head, start, flags in [
    (PARSER + "def main(mode):", "main(**vars(parser.parse_args()))", "--mode fsdp"),
    ("import fire\ndef main(mode='ddp'):", "fire.Fire(main)", "--mode=fsdp"),
    (
        "import click\n@click.command()\n@click.option('--mode', default='ddp')\ndef main(mode):",
        "main()",
        "--mode fsdp",
    ),
    (CONFIG + "import tyro\ndef main(mode):", "main(tyro.cli(Config).mode)", "--mode fsdp"),
    (
        CONFIG + "from transformers import HfArgumentParser\ndef main(mode):",
        "config, = HfArgumentParser(Config).parse_args_into_dataclasses()\nmain(config.mode)",
        "--mode fsdp",
    ),
    (
        "import hydra\n@hydra.main(config_path='.', config_name='ddp')\n"
        "def main(config):\n    mode = config.mode",
        "main()",
        "mode=fsdp",
    ),
    (
        CONFIG + "from omegaconf import OmegaConf as O\ndef main(mode):",
        "main(O.merge(O.structured(Config), O.from_cli()).mode)",
        "mode=fsdp",
    ),
    (
        PARSER + "import yaml\ndef main(mode):",
        "with open(f'{parser.parse_args().mode}.yaml') as f:\n  main(yaml.safe_load(f)['mode'])",
        "--mode fsdp",
    ),
]:
    expect(f"{head}\n{BODY}\n{start}", TORCHRUN, FILES)
    expect(f"{head}\n{BODY}  # error: per-rank-clipping\n{start}", f"{TORCHRUN} {flags}", FILES)

# Where the launch may give any value, the warning names the setting.
PROGRAM = f"{PARSER}mode = parser.parse_args().mode\n{textwrap.dedent(BODY)}"
said = expect(PROGRAM + "  # warning: per-rank-clipping", f"{TORCHRUN} --mode $(cat mode.txt)")
assert "mode` leads to the sharded model" in str(said), said

OPTIONS = """
    parser = argparse.ArgumentParser()
    parser.add_argument('--data', required=True)
    parser.add_argument('-lr', '--learning-rate', type=float)
    parser.add_argument_group().add_argument('--size', choices=['small', 'large'])
"""
STRICT = textwrap.dedent(OPTIONS) + "{}\nparser.parse_args()"
for flags in [
    "--data d -lr 1 --size large",
    "--data=d --learning 1",
    "--data d --learning_rate 1  # error: unknown-key",
    "--data d --size huge  # error: invalid-value",
    "--size small  # error: invalid-value",
    '--size small "$@"',
    "--data d --a --b --c --e  # warning: unknown-key",
]:
    expect(STRICT.format(""), f"{TORCHRUN} {flags}")
for more in [
    "import library\nlibrary.add_options(parser)",
    "parser.add_argument(name)",
    "parser.add_argument('rest', nargs=argparse.REMAINDER)",
    "parser.add_subparsers()",
    "import library\nlibrary.add_options([parser])",
    "import library\nclass App: pass\napp = App()\napp.parser = parser\nlibrary.extend(app)",
    "import sys\nsys.argv = sys.argv[:3]",
    "if wanted:\n  parser.add_argument('--other')",
    "parser.parse_args = parser.parse_known_args",
]:
    expect(STRICT.format(more), f"{TORCHRUN} --data d --other 1")

expect(STRICT.format(""), f"{TORCHRUN} --data d --size YOUR_SIZE")
expect(STRICT.format("parser.add_argument('--amp', action=Pair)"), f"{TORCHRUN} --data d --no-amp")
expect(STRICT.format("parser.add_argument('--data', default='d')"))
expect(
    STRICT.format("parser.add_argument('--to', required=True).required = False"),
    f"{TORCHRUN} --data d",
)

# A registry is filled by code that is not followed.
expect(
    "from zoo import KINDS\nparser = argparse.ArgumentParser()\n"
    "parser.add_argument('--kind', choices=list(KINDS))\nparser.parse_args()",
    f"{TORCHRUN} --kind large",
    {"zoo.py": "KINDS = {'small': 1}\n"},
)
expect(
    "from zoo import KINDS\nparser = argparse.ArgumentParser()\n"
    "parser.add_argument('--kind', choices=KINDS)\nparser.parse_args()",
    f"{TORCHRUN} --kind large",
    {"zoo.py": "KINDS = ['small']\n"},
)

# A handler may add the flags that a missing library would have.
FALLBACK = "try:\n    import engine\nexcept ImportError:\n    parser.add_argument('--stage')"
expect(STRICT.format(FALLBACK), f"{TORCHRUN} --data d --stage 2")
expect(STRICT.format(FALLBACK), f"{TORCHRUN} --data d --phase 2  # error: unknown-key")

# Launchers pass the local rank in a flag.
LEGACY = "python -m torch.distributed.launch --nproc_per_node 4 {} train.py --data d"
OLD_NAME = STRICT.format("parser.add_argument('--local_rank')")
expect(OLD_NAME + "  # warning: unknown-key", LEGACY.format(""))
expect(OLD_NAME, LEGACY.format("--use_env"))
expect(OLD_NAME, LEGACY.format(""), {"requirements.txt": "torch==1.13.1\n"})
expect(OLD_NAME, LEGACY.format(""), {"meshc.toml": '[frameworks]\npytorch = "1.13"\n'})
expect(OLD_NAME + "  # remark: unknown-key", LEGACY.format(""), {"README.md": "PyTorch >= 1.7\n"})
expect(OLD_NAME + "  # remark: unknown-key", LEGACY.format(""), {"setup.py": "'timm==0.3.2'\n"})
expect(OLD_NAME + "  # warning: unknown-key", LEGACY.format(""), {"setup.py": "'torch==2.1'\n"})
expect(OLD_NAME, LEGACY.format(""), {"README.md": "Use the PyTorch 22.08 container\n"})
expect(STRICT.format("parser.add_argument('--local-rank')"), LEGACY.format(""))
expect(OLD_NAME, "deepspeed --num_gpus 4 train.py --data d")
expect(STRICT.format("") + "  # error: unknown-key", "deepspeed --num_gpus 4 train.py --data d")
expect(STRICT.format(""), "deepspeed --num_gpus 4 --no_local_rank train.py --data d")
