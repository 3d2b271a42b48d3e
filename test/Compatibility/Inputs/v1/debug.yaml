mesh: {tp: 16}
batch: {global: 3, micro: 2}
