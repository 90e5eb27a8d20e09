/**
 * The status page. One sampler queries the cluster, and every browser tab is served its latest report. The page's own files are
 * resources of this package.
 */
@NullMarked
package io.ringstream.cli.dashboard;

import org.jspecify.annotations.NullMarked;
