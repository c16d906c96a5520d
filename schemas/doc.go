// Package schemas holds Runwall's nouns as Go types. They are the JSON of the API, the Go client's
// types, and the source of the dashboard's wire types. It imports nothing else of ours.
package schemas
