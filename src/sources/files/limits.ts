export const MIB = 1024 * 1024;

/** Characters in one CSV record or JSON object. */
export const MAX_RECORD = 64 * MIB;
/** Levels of nesting in a JSON value. */
export const MAX_DEPTH = 500;
/** A gzip file may expand by this factor, or to `FREE_EXPANSION` bytes if that is more. */
export const MAX_EXPANSION = 250;
export const FREE_EXPANSION = 128 * MIB;
/** A Parquet row group is decoded whole, in memory. */
export const MAX_ROW_GROUP_BYTES = 2048 * MIB;
export const MAX_ROW_GROUP_VALUES = 200_000_000;
export const MAX_PAGE_BYTES = 512 * MIB;
