/* Arranges sorted rows as a tree of processes, threads or cgroups. */
#include "tree.h"

#include <stdlib.h>

struct branch_node {
	struct row_candidate candidate;
	struct branch_node *parent, *first_child, *next_sibling;
	const struct branch_node *reached_from; /* NULL unless it is to be listed. */
};

/* The nodes, by ID. */
struct node_index {
	struct branch_node **nodes;
	size_t count;
	bool threads;
};

static const struct row_id *id_of(const struct branch_node *node)
{
	return &node->candidate.source->id;
}

static int compare_nodes(const void *a, const void *b)
{
	return row_id_compare(id_of(*(struct branch_node *const *)a),
			      id_of(*(struct branch_node *const *)b));
}

/* Returns the row with that ID. Of a task's ID, the start time is only an upper bound. */
static struct branch_node *find(const struct node_index *index, struct row_id id)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (row_id_compare(id_of(index->nodes[middle]), &id) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct branch_node *node = low > 0 ? index->nodes[low - 1] : NULL;

	if (node)
		id.task.start_ticks = id_of(node)->task.start_ticks;
	return node && row_id_compare(id_of(node), &id) == 0 ? node : NULL;
}

static struct branch_node *find_task(const struct node_index *index, pid_t pid)
{
	/* Among threads, the main one stands for its process. */
	return find(index,
		    (struct row_id){ .task = { pid, index->threads ? pid : 0, UINT64_MAX } });
}

static struct branch_node *find_parent(const struct node_index *index, const struct frame_row *row)
{
	const struct task_id *id = &row->id.task;

	if (row->id.kind == ROW_CGROUP)
		return find(index,
			    (struct row_id){ .kind = ROW_CGROUP, .key = row->cgroup.parent_key });

	struct branch_node *leader =
		id->tid && id->tid != id->pid ? find_task(index, id->pid) : NULL;

	return leader || row->task->parent <= 0 ? leader : find_task(index, row->task->parent);
}

static void climb(const struct node_index *index, struct branch_node *start)
{
	for (struct branch_node *node = start; node && !node->reached_from; node = node->parent) {
		node->reached_from = start;
		node->parent = find_parent(index, node->candidate.source);
		if (node->parent && node->parent->reached_from == start)
			node->parent = NULL;
	}
}

/* Without recursion: a chain of processes can be as long as the table. */
static size_t flatten(struct branch_node *first_root, struct row_candidate *out)
{
	size_t count = 0;

	for (struct branch_node *node = first_root; node;) {
		if (node->parent) {
			const struct branch *above = &node->parent->candidate.branch;

			node->candidate.branch = (struct branch){
				above->depth + 1,
				above->continuing << 1 | (node->next_sibling != NULL),
			};
		}
		out[count++] = node->candidate;
		if (node->first_child) {
			node = node->first_child;
			continue;
		}
		while (node && !node->next_sibling)
			node = node->parent;
		node = node ? node->next_sibling : NULL;
	}
	return count;
}

size_t tree_arrange(struct row_candidate *candidates, size_t count, bool threads)
{
	struct branch_node *nodes = xcalloc(count, sizeof(*nodes));
	const struct node_index index = { xcalloc(count, sizeof(struct branch_node *)), count,
					  threads };
	struct branch_node *first_root = NULL;

	for (size_t i = 0; i < count; i++) {
		nodes[i].candidate = candidates[i];
		index.nodes[i] = &nodes[i];
	}
	qsort(index.nodes, count, sizeof(struct branch_node *), compare_nodes);
	for (size_t i = 0; i < count; i++)
		if (candidates[i].wanted)
			climb(&index, &nodes[i]);
	for (size_t i = count; i-- > 0;) {
		struct branch_node **first =
			nodes[i].parent ? &nodes[i].parent->first_child : &first_root;

		if (nodes[i].reached_from) {
			nodes[i].next_sibling = *first;
			*first = &nodes[i];
		}
	}
	count = flatten(first_root, candidates);
	free(index.nodes);
	free(nodes);
	return count;
}
