-- A phrase may be rare though each of its words is common. Pieces that span words tell where it is not.
-- Rows from before get this index as they are merged, and are scanned until then.
ALTER TABLE search_text ADD INDEX IF NOT EXISTS phrases folded TYPE ngrambf_v1(12, 32768, 1, 0) GRANULARITY 1;
