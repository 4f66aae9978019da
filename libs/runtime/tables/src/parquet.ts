import type { Cell, Column } from '@amba/formats';
import type { SchemaElement } from 'hyparquet';
import { ByteWriter, ParquetWriter } from 'hyparquet-writer';

/** A row group is held in memory until it is written, so it ends at either limit. */
const GROUP_ROWS = 20_000;
const GROUP_CHARACTERS = 8_000_000;

const TYPES: Record<Column['type'], Omit<SchemaElement, 'name'>> = {
  text: {
    type: 'BYTE_ARRAY',
    converted_type: 'UTF8',
    logical_type: { type: 'STRING' },
  },
  integer: { type: 'INT64' },
  boolean: { type: 'BOOLEAN' },
  time: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
};

export async function* encodeParquet(
  columns: Column[],
  pages: AsyncIterable<Cell[][]>,
): AsyncIterable<Buffer> {
  const bytes = new ByteWriter();
  const schema: SchemaElement[] = [
    { name: 'root', num_children: columns.length },
    ...columns.map(({ name, type }) => ({
      name,
      ...TYPES[type],
      repetition_type: 'OPTIONAL' as const,
    })),
  ];
  const parquet = new ParquetWriter({ writer: bytes, schema });
  const rows: Cell[][] = [];
  let characters = 0;

  async function writeGroup(): Promise<void> {
    const group = rows.splice(0);
    const columnData = columns.map(({ name }, at) => ({
      name,
      data: group.map((row) => toValue(row[at])),
    }));
    characters = 0;
    await parquet.write({ columnData, rowGroupSize: Infinity });
  }
  function takeBytes(): Buffer {
    const written = Buffer.from(bytes.getBuffer());
    bytes.index = 0;
    return written;
  }

  for await (const page of pages) {
    for (const row of page) {
      rows.push(row);
      for (const cell of row) if (typeof cell === 'string') characters += cell.length;
    }
    if (rows.length < GROUP_ROWS && characters < GROUP_CHARACTERS) continue;
    await writeGroup();
    yield takeBytes();
  }
  await writeGroup();
  await parquet.finish();
  yield takeBytes();
}

function toValue(cell: Cell): string | bigint | boolean | Date | null {
  return typeof cell === 'number' ? BigInt(cell) : (cell ?? null);
}
