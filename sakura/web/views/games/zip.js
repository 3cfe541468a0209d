// List a zip without reading it whole, and make one. A member is copied from one to the other still compressed.

import { ApiError } from "../../shared/api.js";

const [LOCAL, CENTRAL, END, END_64] = [0x04034b50, 0x02014b50, 0x06054b50, 0x06064b50];
const TOO_LARGE = 0xffffffff;
const ENCRYPTED = 1;
const UTF8_NAME = 0x800;
const LONGEST_END = 22 + 0xffff + 76;

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) crc = CRC_TABLE[(crc ^ byte) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

async function part(blob, start, end) {
  const view = new DataView(await blob.slice(start, end).arrayBuffer());
  return {
    view,
    u16: (at) => view.getUint16(at, true),
    u32: (at) => view.getUint32(at, true),
    u64: (at) => Number(view.getBigUint64(at, true)),
  };
}

/** A zip that was made on Japanese Windows does not say how its names are spelled. */
function nameOf(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("shift_jis").decode(bytes);
  }
}

async function directoryOf(zip) {
  const { view, u32, u64 } = await part(zip, Math.max(zip.size - LONGEST_END, 0));
  let end = view.byteLength - 22;
  while (end >= 0 && u32(end) !== END) end--;
  if (end < 0) throw new ApiError("not_zip");
  const long = end >= 76 && u32(end - 76) === END_64;
  const [size, start] = long ? [u64(end - 36), u64(end - 28)] : [u32(end + 12), u32(end + 16)];
  return part(zip, start, start + size);
}

/** The members of a zip, each as its name and a function that gives what `makeZip` takes. */
export async function zipMembers(zip) {
  const { view, u16, u32, u64 } = await directoryOf(zip);
  const members = new Map();
  for (let at = 0; at < view.byteLength; at += 46 + u16(at + 28) + u16(at + 30) + u16(at + 32)) {
    if (at + 46 > view.byteLength || u32(at) !== CENTRAL) throw new ApiError("zip_damaged");
    // What does not fit its field stands in the extra field of kind 1, in this order.
    let extra = at + 46 + u16(at + 28);
    const extrasEnd = extra + u16(at + 30);
    while (extra < extrasEnd && u16(extra) !== 1) extra += 4 + u16(extra + 2);
    let taken = 0;
    const wide = (field) => (u32(at + field) === TOO_LARGE ? u64(extra + 4 + 8 * taken++) : u32(at + field));
    const [size, packedSize, offset] = [24, 20, 42].map(wide);
    const [flags, method, crc] = [u16(at + 8), u16(at + 10), u32(at + 16)];
    const name = nameOf(new Uint8Array(view.buffer, at + 46, u16(at + 28))).replaceAll("\\", "/");
    members.set(name, async () => {
      if (flags & ENCRYPTED) throw new ApiError("zip_password");
      const header = await part(zip, offset, offset + 30);
      const start = offset + 30 + header.u16(26) + header.u16(28);
      return { name, method, crc, size, data: zip.slice(start, start + packedSize) };
    });
  }
  return members;
}

/** A file as a member that is not compressed. */
export async function storedMember(name, data) {
  return { name, method: 0, crc: crc32(new Uint8Array(await data.arrayBuffer())), size: data.size, data };
}

/** Little-endian numbers, each given as `[bytes, value]`. */
function record(...fields) {
  const spelled = ([bytes, value]) => Array.from({ length: bytes }, (_, place) => value >>> (8 * place));
  return Uint8Array.from(fields.flatMap(spelled));
}

export function makeZip(members, fileName) {
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const { name, method, crc, size, data } of members) {
    const spelled = new TextEncoder().encode(name);
    const facts = record([2, 20], [2, UTF8_NAME], [2, method], [2, 0], [2, 33], [4, crc], [4, data.size], [4, size]);
    const lengths = record([2, spelled.length], [2, 0]);
    parts.push(record([4, LOCAL]), facts, lengths, spelled, data);
    directory.push(record([4, CENTRAL], [2, 20]), facts, lengths, record([10, 0], [4, offset]), spelled);
    offset += 30 + spelled.length + data.size;
  }
  const listed = new Blob(directory);
  const count = [2, members.length];
  const end = record([4, END], [4, 0], count, count, [4, listed.size], [4, offset], [2, 0]);
  return new File([...parts, listed, end], fileName);
}
