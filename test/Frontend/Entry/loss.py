# A masked mean is a remark, unless the script reduces a count of tokens.
# RUN: %python %s

from entry import expect

MEAN = "  # remark: loss-normalization"
EACH = "F.cross_entropy(model(x), y, reduction='none')"
SUM = "F.cross_entropy(model(x), y, reduction='sum')"

for loss in [
    f"loss = F.cross_entropy(model(x), y, ignore_index=pad){MEAN}",
    f"y[mask] = -100\nloss = F.cross_entropy(model(x), y){MEAN}",
    f"loss = torch.nn.CrossEntropyLoss(ignore_index=pad)(model(x), y){MEAN}",
    f"loss = ({EACH} * mask).sum() / mask.sum(){MEAN}",
    f"loss = {EACH}[mask].mean(){MEAN}",
    f"loss = {SUM} / mask.sum(){MEAN}",
    "loss = F.cross_entropy(model(x), y)",
    f"loss = ({EACH} * mask).mean()",
    f"loss = {SUM} / y.numel()",
    f"import library\nloss = {SUM} / library.total(mask.sum())",
    f"loss = {SUM} / num_items_in_batch",
    f"count = mask.sum()\ndist.all_reduce(count)\nloss = {SUM} / count",
    "count = mask.sum()\ndist.all_reduce(count)\n"
    "loss = F.cross_entropy(model(x), y, ignore_index=pad) * mask.sum() / count",
    "logged = F.cross_entropy(model(x), y, ignore_index=pad)\nloss = library.loss(x, y)",
]:
    expect(f"model = DDP(model)\n{loss}\n(loss / steps).backward()")

expect(
    "model = DDP(model)\nF.cross_entropy(model(x), y, ignore_index=pad).backward()",
    "torchrun --nproc-per-node 1 train.py",
)
