// A small regression CART and its adapter. Put your own library in the place of `grow`.
//
// refcart verify -- node adapter.mjs

import { createInterface } from "node:readline";

const HELLO = {
  protocol: 1,
  name: "tinycart.js",
  version: "1.0",
  criteria: ["squared_error"],
  settings: ["max_depth"],
  supports: ["weights", "predict"],
  dialect: { zero_gain: "stop", threshold: "lower" },
};

const sum = (rows, term) => rows.reduce((total, row) => total + term(row), 0);
const mean = (rows) => sum(rows, (r) => r.w * r.y) / sum(rows, (r) => r.w);
const loss = (rows, m = mean(rows)) => sum(rows, (r) => r.w * (r.y - m) ** 2);

function bestCut(rows) {
  let best = { loss: loss(rows) };
  for (const column of rows[0].x.keys()) {
    for (const threshold of new Set(rows.map((r) => r.x[column]))) {
      const left = rows.filter((r) => r.x[column] <= threshold);
      const right = rows.filter((r) => r.x[column] > threshold);
      const after = right.length ? loss(left) + loss(right) : Infinity;
      if (after < best.loss) {
        best = { loss: after, split: { column, op: "<=", threshold }, left, right };
      }
    }
  }
  return best;
}

function grow(rows, maxDepth, nodes = []) {
  const node = { n: rows.length, value: mean(rows) };
  nodes.push(node);
  if (maxDepth === 0 || rows.every((r) => r.y === rows[0].y)) return nodes;
  const { split, left, right } = bestCut(rows);
  if (!split) return nodes;
  node.split = split;
  node.left = nodes.length;
  node.right = grow(left, maxDepth - 1, nodes).length;
  return grow(right, maxDepth - 1, nodes);
}

function predict(nodes, x) {
  let node = nodes[0];
  while (node.split) {
    node = nodes[x[node.split.column] <= node.split.threshold ? node.left : node.right];
  }
  return node.value;
}

function reply({ op, id, X, y, weights, settings, queries }) {
  if (op === "hello") return HELLO;
  const rows = X.map((x, i) => ({ x, y: y[i], w: weights ? weights[i] : 1 }));
  const nodes = grow(rows.filter((r) => r.w > 0), settings.max_depth ?? Infinity);
  return { id, tree: { nodes }, predictions: queries.map((x) => predict(nodes, x)) };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(reply(JSON.parse(line))));
}
