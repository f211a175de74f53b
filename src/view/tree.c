#include "tree.h"

#include <stdlib.h>

struct node {
	struct candidate candidate;
	struct node *parent, *first_child, *next_sibling;
	const struct node *reached_from; /* NULL unless it is to be listed. */
};

/* The nodes, by ID. */
struct index {
	struct node **nodes;
	size_t count;
};

static const struct task_id *id_of(const struct node *node)
{
	return &node->candidate.source->task->id;
}

static int compare_nodes(const void *a, const void *b)
{
	return task_id_compare(id_of(*(struct node *const *)a), id_of(*(struct node *const *)b));
}

/* The last with this PID and TID to start no later than `id` says. */
static struct node *find(const struct index *index, struct task_id id)
{
	size_t low = 0, high = index->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (task_id_compare(id_of(index->nodes[middle]), &id) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct node *node = low > 0 ? index->nodes[low - 1] : NULL;

	return node && id_of(node)->pid == id.pid && id_of(node)->tid == id.tid ? node : NULL;
}

/* Among threads, the main one stands for its process. */
static struct node *find_parent(const struct index *index, const struct row_source *source)
{
	const struct task_id *id = &source->task->id;
	const pid_t parent = source->task->parent;
	struct node *leader = NULL;

	if (source->kind == ROW_CGROUP)
		return source->parent ? find(index, *source->parent) : NULL;
	if (id->tid != 0 && id->tid != id->pid)
		leader = find(index, (struct task_id){ id->pid, id->pid, UINT64_MAX });
	if (leader || parent <= 0)
		return leader;
	return find(index, (struct task_id){ parent, source->of_threads ? parent : 0, UINT64_MAX });
}

static void climb(const struct index *index, struct node *start)
{
	for (struct node *node = start; node && !node->reached_from; node = node->parent) {
		node->reached_from = start;
		node->parent = find_parent(index, node->candidate.source);
		if (node->parent && node->parent->reached_from == start)
			node->parent = NULL;
	}
}

/* Without recursion: a chain of processes can be as long as the table. */
static size_t flatten(struct node *first_root, struct candidate *out)
{
	size_t count = 0;

	for (struct node *node = first_root; node;) {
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

size_t tree_arrange(struct candidate *candidates, size_t count)
{
	struct node *nodes = xcalloc(count, sizeof(*nodes));
	const struct index index = { xcalloc(count, sizeof(struct node *)), count };
	struct node *first_root = NULL;

	for (size_t i = 0; i < count; i++) {
		nodes[i].candidate = candidates[i];
		index.nodes[i] = &nodes[i];
	}
	qsort(index.nodes, count, sizeof(struct node *), compare_nodes);
	for (size_t i = 0; i < count; i++)
		if (candidates[i].wanted)
			climb(&index, &nodes[i]);
	for (size_t i = count; i-- > 0;) {
		struct node **first = nodes[i].parent ? &nodes[i].parent->first_child : &first_root;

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
