package clickhouse

import (
	"context"
	"fmt"
	"path"
	"time"

	"github.com/runwall/runwall/schemas"
)

// dumpTimeout takes the place of the driver's five minutes for a statement.
const dumpTimeout = 24 * time.Hour

// Size returns how much disk the tables take.
func (db *DB) Size(ctx context.Context) (schemas.ByteSize, error) {
	sizes, err := Select(ctx, db, Value[uint64], "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase()")
	if err != nil {
		return 0, err
	}
	return schemas.ByteSize(sizes[0]), nil
}

// Save has the server write each table to a file in dir, a path as the server sees it. Inserts may go on.
func (db *DB) Save(ctx context.Context, dir string) error {
	return db.eachTable(ctx, func(ctx context.Context, table string) error {
		return db.Exec(ctx, "INSERT INTO FUNCTION file(?, Native) SELECT * FROM "+table, dumpFile(dir, table))
	})
}

// Load inserts what Save wrote. Columns are matched by name, and a table without a file stays empty.
func (db *DB) Load(ctx context.Context, dir string) error {
	return db.eachTable(ctx, func(ctx context.Context, table string) error {
		return db.Exec(ctx, "INSERT INTO "+table+` SELECT * FROM file(?, Native) SETTINGS engine_file_empty_if_not_exists = 1,
			use_structure_from_insertion_table_in_table_functions = 1, min_insert_block_size_bytes = 67108864`, dumpFile(dir, table))
	})
}

func dumpFile(dir, table string) string { return path.Join(dir, table+".native.zst") }

// eachTable begins with the tables that say how far the others have come, so that a copy promises no row that it lacks.
func (db *DB) eachTable(ctx context.Context, do func(ctx context.Context, table string) error) error {
	ctx, cancel := context.WithTimeout(ctx, dumpTimeout)
	defer cancel()
	tables, err := Select(ctx, db, Value[string], `SELECT name FROM system.tables WHERE database = currentDatabase() AND name != 'migrations'
		ORDER BY name NOT IN ('runs', 'search_progress'), name`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := do(ctx, table); err != nil {
			return fmt.Errorf("copy the table %s: %w", table, err)
		}
	}
	return nil
}
