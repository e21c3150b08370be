import {
  CompressionType,
  compressionRegistry,
  DataType,
  RecordBatchReader,
  type RecordBatch,
  type Vector,
} from "apache-arrow";
import { decompress } from "fzstd";

export interface Column {
  index: number;
  name: string;
  /** As SQL names it. */
  type: string;
  units?: string;
  isNumber: boolean;
}

export interface Result {
  columns: Column[];
  batches: Vector[][];
  /** The first row of each batch. */
  starts: number[];
  rows: number;
  isCut: boolean;
}

export const MOST_ROWS = 500_000;
const MOST_BYTES = 256 << 20;

// The server compresses for every machine but its own.
compressionRegistry.set(CompressionType.ZSTD, {
  decode(data) {
    const bytes = decompress(data);
    // Arrow needs aligned buffers.
    return bytes.byteOffset % 8 === 0 ? bytes : bytes.slice();
  },
});

function withBatch(result: Result, batch: RecordBatch): Result {
  if (batch.numRows === 0) return result;
  const vectors = result.columns.map(({ index }) => batch.getChildAt(index)!);
  const rows = result.rows + batch.numRows;
  return {
    ...result,
    batches: [...result.batches, vectors],
    starts: [...result.starts, result.rows],
    rows: Math.min(rows, MOST_ROWS),
    isCut: rows > MOST_ROWS,
  };
}

/** The result as it grows, until it is whole or cut short. */
export async function* readResult(response: Response): AsyncGenerator<Result> {
  // Arrow takes a transfer that breaks between two batches for one that has ended.
  let breakage: unknown;
  const source = response.body!.getReader();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { value } = await source.read().catch((error: unknown) => ((breakage = error), { value: undefined }));
      if (value) controller.enqueue(value);
      else controller.close();
    },
    cancel: () => source.cancel(),
  });
  const reader = await (await RecordBatchReader.from(body)).open();
  const columns = reader.schema.fields.map(({ name, type, metadata }, index) => ({
    index,
    name,
    type: metadata.get("beacon:type") ?? "",
    units: metadata.get("beacon:units"),
    isNumber: DataType.isInt(type) || DataType.isFloat(type) || DataType.isDecimal(type),
  }));
  let result: Result = { columns, batches: [], starts: [], rows: 0, isCut: false };
  let size = 0;
  yield result;
  for await (const batch of reader) {
    result = size > MOST_BYTES ? { ...result, isCut: true } : withBatch(result, batch);
    size += batch.data.byteLength;
    yield result;
    if (result.isCut) return;
  }
  if (breakage) throw breakage;
}
