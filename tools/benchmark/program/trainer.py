import argparse

import runtime
import torch
from torch.distributed.fsdp import FullyShardedDataParallel
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, DistributedSampler


class Trainer:
    def __init__(self, model: torch.nn.Module, args: argparse.Namespace) -> None:
        wrap = FullyShardedDataParallel if args.sharded else DistributedDataParallel
        self.model, self.epochs = wrap(model.cuda()), args.epochs
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        data = torch.load("tokens.pt", map_location="cpu")
        self.sampler = DistributedSampler(data)
        self.loader = DataLoader(data, 8, sampler=self.sampler)

    def fit(self) -> None:
        for epoch in range(self.epochs):
            self.sampler.set_epoch(epoch)
            for batch in self.loader:
                self.model(batch.cuda()).backward()
                torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
                self.optimizer.step()
            state = self.model.state_dict()
            if runtime.is_main_process():
                torch.save(state, f"epoch{epoch}.pt")
