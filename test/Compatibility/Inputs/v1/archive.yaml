mesh: {tp: 3}
cluster: {nodes: 1}
