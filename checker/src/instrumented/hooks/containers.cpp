// The standard containers link their nodes in library code that has no hooks. That matters when the
// container outlives the execution: what those calls are about to write must be put back after it.
#include <list>
#include <map>

#include "instrumented/front_end.hpp"

namespace fencepost::detail::instrumented {
namespace {

using tree_node = std::_Rb_tree_node_base;
using list_node = std::__detail::_List_node_base;

void keep_subtree(const tree_node* node) {
  for (; node != nullptr; node = node->_M_right) {
    this_run().memory().before_write(node, sizeof *node);
    keep_subtree(node->_M_left);
  }
}

// Rebalancing may change any node.
void changes_tree(tree_node& header) {
  writes(&header, sizeof header);
  if (!model_memory::contains(&header)) keep_subtree(header._M_parent);
}

void changes_link(list_node*& link) { writes(&link, sizeof(void*)); }

void tree_insert(bool left, tree_node* node, tree_node* parent, tree_node& header) {
  changes_tree(header);
  std::_Rb_tree_insert_and_rebalance(left, node, parent, header);
}

tree_node* tree_erase(tree_node* node, tree_node& header) {
  changes_tree(header);
  return std::_Rb_tree_rebalance_for_erase(node, header);
}

void list_insert(list_node* node, list_node* before) {
  changes_link(before->_M_prev->_M_next);
  changes_link(before->_M_prev);
  node->_M_hook(before);
}

void list_erase(list_node* node) {
  changes_link(node->_M_prev->_M_next);
  changes_link(node->_M_next->_M_prev);
  node->_M_unhook();
}

void list_splice(list_node* before, list_node* first, list_node* last) {
  for (list_node* node : {before, first, last}) {
    changes_link(node->_M_prev->_M_next);
    changes_link(node->_M_prev);
  }
  before->_M_transfer(first, last);
}

void list_swap(list_node& one, list_node& other) {
  for (list_node* header : {&one, &other}) {
    writes(header, sizeof *header);
    changes_link(header->_M_next->_M_prev);
    changes_link(header->_M_prev->_M_next);
  }
  list_node::swap(one, other);
}

void list_reverse(list_node* header) {
  list_node* node = header;
  do {
    writes(node, sizeof *node);
    node = node->_M_next;
  } while (node != header);
  header->_M_reverse();
}

}  // namespace

FENCEPOST_REPLACE(_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_, &tree_insert);
FENCEPOST_REPLACE(_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_, &tree_erase);
FENCEPOST_REPLACE(_ZNSt8__detail15_List_node_base7_M_hookEPS0_, &list_insert);
FENCEPOST_REPLACE(_ZNSt8__detail15_List_node_base9_M_unhookEv, &list_erase);
FENCEPOST_REPLACE(_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_, &list_splice);
FENCEPOST_REPLACE(_ZNSt8__detail15_List_node_base4swapERS0_S1_, &list_swap);
FENCEPOST_REPLACE(_ZNSt8__detail15_List_node_base10_M_reverseEv, &list_reverse);

}  // namespace fencepost::detail::instrumented
