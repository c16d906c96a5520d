package clickhouse

import (
	"context"
	"fmt"

	driver "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/runwall/runwall/schemas/migrations"
)

// Prepare makes the database and applies the migrations that it lacks, unless that has been done.
// It refuses a schema that a newer Runwall has written.
func (db *DB) Prepare(ctx context.Context) error {
	if db.migrated.Load() {
		return nil
	}
	select {
	case db.migrating <- struct{}{}:
		defer func() { <-db.migrating }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if db.migrated.Load() {
		return nil
	}
	err := db.create(ctx)
	if err == nil {
		err = db.migrate(ctx)
	}
	db.migrated.Store(err == nil)
	return classify(ctx, err)
}

// create asks first, so that a user who may not make databases can use one that is there.
func (db *DB) create(ctx context.Context) error {
	options := db.options
	name := options.Auth.Database
	options.Auth.Database = ""
	conn, err := driver.Open(&options)
	if err != nil {
		return err
	}
	defer conn.Close()
	var engine string
	switch err := conn.QueryRow(ctx, "SELECT any(engine) FROM system.databases WHERE name = ?", name).Scan(&engine); {
	case err != nil:
		return err
	case engine != "" && (engine == "Replicated") != (db.cluster != ""):
		return fmt.Errorf("the database %s has the engine %s: a DSN names a cluster if, and only if, its database is Replicated", name, engine)
	case engine != "":
		return nil
	}
	return conn.Exec(ctx, creation(name, db.cluster))
}

func (db *DB) migrate(ctx context.Context) error {
	const stamps = `CREATE TABLE IF NOT EXISTS migrations (version UInt32, applied_at DateTime DEFAULT now())
		ENGINE = ReplacingMergeTree ORDER BY version SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`
	if err := db.conn.Exec(ctx, db.definition(stamps)); err != nil {
		return err
	}
	var stamp uint32
	if err := db.conn.QueryRow(ctx, "SELECT max(version) FROM migrations").Scan(&stamp); err != nil {
		return err
	}
	all := migrations.All()
	if int(stamp) > len(all) {
		return fmt.Errorf("the database %s has schema %d, and this Runwall reads up to %d: it was written by a newer version, so upgrade",
			db.options.Auth.Database, stamp, len(all))
	}
	for _, migration := range all[stamp:] {
		for _, statement := range migration.Statements {
			if err := db.conn.Exec(ctx, db.definition(statement)); err != nil {
				return fmt.Errorf("migration %d: %w", migration.Version, err)
			}
		}
		if err := db.conn.Exec(ctx, "INSERT INTO migrations (version) SELECT ?", migration.Version); err != nil {
			return err
		}
	}
	return nil
}
