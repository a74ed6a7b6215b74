// A GNU tar archive as a Blob. It only refers to its files, so a folder of any size is sent without being loaded.

export interface NamedFile {
  path: string;
  file: Blob;
}

const blockBytes = 512;
const maxNameBytes = 100;
const encoder = new TextEncoder();

const padding = (size: number) => new Uint8Array((blockBytes - (size % blockBytes)) % blockBytes);

function header(name: Uint8Array, size: number, type: "0" | "L") {
  const block = new Uint8Array(blockBytes);
  const put = (offset: number, text: string) => block.set(encoder.encode(text), offset);
  block.set(name.subarray(0, maxNameBytes));
  put(100, "0000644\0" + "0000000\0".repeat(2));
  if (size < 8 ** 11) {
    put(124, size.toString(8).padStart(11, "0"));
  } else {
    // From 8 GiB, the size is binary, marked by its first bit.
    block[124] = 0x80;
    new DataView(block.buffer).setBigUint64(128, BigInt(size));
  }
  put(136, "0".repeat(11));
  put(148, " ".repeat(8) + type);
  put(257, "ustar  ");
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  put(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return block;
}

export function tarOf(files: NamedFile[]): Blob {
  const parts = files.flatMap(({ path, file }): BlobPart[] => {
    const name = encoder.encode(`${path}\0`);
    const entry = [header(name, file.size, "0"), file, padding(file.size)];
    if (name.length <= maxNameBytes) return entry;
    return [header(encoder.encode("././@LongLink"), name.length, "L"), name, padding(name.length), ...entry];
  });
  return new Blob([...parts, new Uint8Array(2 * blockBytes)]);
}
