package httpd

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"github.com/runwall/runwall/schemas"
)

const (
	indexPage = "index.html"
	// hashedFolder holds files that are named for their content, and so never change.
	hashedFolder = "assets/"
	// pagePolicy lets a page run and reach nothing but our own. Terminal colours need inline styles.
	pagePolicy = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
		"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// dashboard serves the built frontend. Its files hold no data, and so need no sign-in.
type dashboard struct {
	files fs.FS
	// zipped holds each file that was asked for with gzip, by name.
	zipped sync.Map
}

func newDashboard(files fs.FS) *dashboard { return &dashboard{files: files} }

func (d *dashboard) serve(c *fiber.Ctx) error {
	name := c.Params("*")
	hashed := strings.HasPrefix(name, hashedFolder)
	content, err := fs.ReadFile(d.files, name)
	if err != nil && hashed {
		return schemas.NotFoundf("this file belongs to another version of the dashboard: reload the page")
	}
	if err != nil {
		name = indexPage // The page itself reads the rest of the address.
		if content, err = fs.ReadFile(d.files, name); err != nil {
			return schemas.Unavailablef("this program was built without its dashboard: use `./task build`")
		}
	}

	c.Type(path.Ext(name), "utf-8")
	c.Set(fiber.HeaderContentSecurityPolicy, pagePolicy)
	c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin")
	c.Set(fiber.HeaderVary, fiber.HeaderAcceptEncoding)
	c.Set(fiber.HeaderCacheControl, "no-cache")
	if hashed {
		c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	if c.Request().Header.HasAcceptEncoding("gzip") {
		c.Set(fiber.HeaderContentEncoding, "gzip")
		content = d.zip(name, content)
	}
	return c.Send(content)
}

func (d *dashboard) zip(name string, content []byte) []byte {
	zipped, ok := d.zipped.Load(name)
	if !ok {
		zipped, _ = d.zipped.LoadOrStore(name, fasthttp.AppendGzipBytes(nil, content))
	}
	return zipped.([]byte)
}
