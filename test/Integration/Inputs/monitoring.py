"""A Lightning program whose early stopping watches a metric that a rank may not have logged."""

import argparse

import helpers
import pytorch_lightning as pl
import toy
from pytorch_lightning.callbacks import EarlyStopping
from pytorch_lightning.strategies import DDPStrategy
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser()
parser.add_argument("--log")
args = parser.parse_args()


class Task(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = toy.make_model()

    def training_step(self, batch):
        loss = self.model(batch).square().mean()
        if args.log == "all" or self.trainer.is_global_zero:
            self.log("loss", loss)
        return loss

    def configure_optimizers(self):
        return toy.sgd(self.parameters())


trainer = pl.Trainer(
    accelerator="cpu",
    devices=2,
    strategy=DDPStrategy(timeout=helpers.patience()),
    callbacks=[EarlyStopping("loss")],
    max_epochs=2,
    logger=False,
    enable_checkpointing=False,
)
inputs, _ = toy.batch(trainer.global_rank)
try:
    trainer.fit(Task(), DataLoader(inputs, batch_size=4))
except RuntimeError as error:
    # torchrun may report only the rank that lost its peer, and not the cause.
    print(error, flush=True)
    raise
helpers.finish()
