#pragma once

/* What `brim kube serve` last saw. Its store also has the changes of journal.h, and a model. */

#include "base/kube_view.h"
#include "io/store/store.h"

/* store may be NULL, for a home where it has never run. */
KubeSummary store_kube_summary(Store *store);
/* An array of KubeNodeView by name, which owns them. */
GArray *store_kube_nodes(Store *store);
/* Within the caller's transaction. */
void store_save_kube_views(Store *store, const KubeSummary *summary, const GArray *nodes);
