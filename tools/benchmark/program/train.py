import argparse

import layers
import runtime
from trainer import Trainer


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--sharded", action="store_true")
    parser.add_argument("--epochs", type=int, default=3)
    args = parser.parse_args()
    runtime.start()
    Trainer(layers.Model(), args).fit()


if __name__ == "__main__":
    main()
