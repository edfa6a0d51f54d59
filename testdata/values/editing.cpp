// Aborts where an editor's questions have known answers. Tests name its lines.
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

// Prices are in cents. 价格
struct Item {
	std::string name;
	int cents;
	int doubled() const { return 2 * cents; }
};

int limit = 99;
struct Cart {
	std::vector<Item> items{{"tea", 450}, {"rice", 320}};
	std::map<std::string, int> stock{{"rice", 3}, {"tea", 8}};
	std::unique_ptr<Item> owner{new Item{"ada", 1}};
	int count() const;
	int total(int tax, const int *prices);
};
int fee(int cents) { return cents / 10; }

int Cart::count() const { return items.size(); }

// Adds up.
int Cart::total(int tax, const int *prices) {
	int sum = fee(tax) + count() + owner->doubled() + __PRETTY_FUNCTION__[0] * 0;
	for (int i = 0; i < 2; i++)
		sum += items[i].cents;
	Item *last = &items.back();
	for (int i = 7; sum > 0; i++)
		if (last->cents + prices[1] + sum > limit && tax != 3735879696 && last->name != "a name that makes this line long") abort();
	return sum;
}

int main() {
	int prices[] = {5, 6, 7}, tax = 20;
	Cart cart;
	return cart.total(tax, prices);
}
