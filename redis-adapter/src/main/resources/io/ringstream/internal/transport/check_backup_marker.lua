-- Replaces checkIncarnation for the fragments that follow, so that they run on a server that was started from a backup. Its marker
-- is not current, and must not become current under the original cluster's id: clients would take the server for the original.
-- Preceded by: check_incarnation.lua (requireSameIncarnation), helpers.lua (readMarker).

-- Fails unless the stored marker is the expected one. An empty ARGV[2] expects no marker.
local function checkIncarnation() requireSameIncarnation((readMarker() or '') == ARGV[2]) end

