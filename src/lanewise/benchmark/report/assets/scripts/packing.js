// Reverses what packing.py did.

function decompressed(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const unpack = (element) => decompressed(element).json();

/** A table of 32-bit numbers, as so many columns of a `type` of array. */
async function unpackColumns(element, type, count) {
  const planes = new Uint8Array(await decompressed(element).arrayBuffer());
  const [bytes, words] = [new Uint8Array(planes.length), planes.length / 4];
  for (let k = 0; k < bytes.length; k++) bytes[k] = planes[(k & 3) * words + (k >> 2)];
  const [numbers, rows] = [new type(bytes.buffer), words / count];
  return Array.from({ length: count }, (_, k) => numbers.subarray(k * rows, (k + 1) * rows));
}

function readSeries([decimals, ...differences]) {
  let slope = 0;
  let value = 0;
  return differences.map((difference) => {
    slope += difference;
    value += slope;
    return value / 10 ** decimals;
  });
}

function readShape([path, color, metres, pixels]) {
  return { path: new Path2D(path), color, metres, pixels };
}

const withShapes = (data) => ({ ...data, shapes: data.shapes.map(readShape) });
