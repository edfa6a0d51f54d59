// Qt's types, for Qt 5 and Qt 6. With an argument, the containers called big have that many elements.
#include <QtCore/QDateTime>
#include <QtCore/QHash>
#include <QtCore/QMap>
#include <QtCore/QPointer>
#include <QtCore/QQueue>
#include <QtCore/QRect>
#include <QtCore/QSet>
#include <QtCore/QSharedData>
#include <QtCore/QSharedPointer>
#include <QtCore/QStringList>
#include <QtCore/QVarLengthArray>
#include <QtCore/QVariant>
#include <QtCore/QVector>

#include "spoilt.h"

struct Small { int n; };
struct Wide { long a, b; };
struct Shared : QSharedData { int n = 6; };
Q_DECLARE_METATYPE(Wide)

struct All {
    QString text = QString::fromUtf8("añ😀"), no_text, part = QString::fromRawData(text.constData(), 2);
    QStringView view = QStringView(text).left(1);
    QLatin1String latin{"tea"};
    QByteArray bytes{"a\0b", 3};
    QChar letter{0xf1};
    QList<int> numbers{1, 2, 3}, none;
    QList<Small> smalls{{4}, {5}};
    QList<Wide> wides{{6, 7}};
    QList<Small *> pointers{nullptr};
    QStringList words{"a", "b"};
    QVector<double> reals{1.5, 2.5};
    QQueue<int> queue;
    QVarLengthArray<short, 4> few{8, 9};
    QMap<QString, int> map{{"cpu", 2}, {"disk", 9}}, no_map;
    QMultiMap<int, char> multi_map{{1, 'a'}, {1, 'a'}};
    QHash<QString, int> hash{{"one", 1}}, no_hash;
    QHash<int, Wide> squares;
    QMultiHash<int, int> multi_hash{{1, 5}, {1, 5}};
    QSet<int> set{77};
    QVariant invalid, whole{42}, real{2.5}, yes{true}, string{QString("hi")}, list{QVariantList{1, "two"}};
    QVariant object{QVariantMap{{"k", 3}}}, custom = QVariant::fromValue(Wide{1, 2}), day{QDate(2024, 2, 29)};
    QSharedPointer<Small> shared{new Small{11}}, again = shared, no_shared;
    QWeakPointer<Small> weak = shared, expired = QSharedPointer<Small>(new Small{0});
    QScopedPointer<Small> scoped{new Small{12}};
    QSharedDataPointer<Shared> data{new Shared};
    QAtomicInt atomic{-3};
    QDate date{2024, 2, 29}, no_date;
    QTime time{13, 5, 9, 42}, no_time;
    QDateTime utc{date, time, Qt::UTC}, local{QDate(1969, 12, 31), time}, offset{date, time, Qt::OffsetFromUTC, -5400}, never;
    QRect rect{1, 2, 30, 40};
    QVector<int> big_vector;
    QHash<int, int> big_hash;
    QMap<int, int> big_map;
};

int main(int argc, char **argv) {
    All kept;
    kept.queue.enqueue(3);
    kept.queue.enqueue(4);
    kept.queue.dequeue();
    for (int i = 0; i < 300; i++) kept.squares.insert(i, {i, i * i});
    for (int i = 0, n = argc > 1 ? atoi(argv[1]) : 0; i < n; i++) {
        kept.big_vector.append(i);
        kept.big_hash.insert(i, i);
        kept.big_map.insert(i, i);
    }
    return crash(kept);
}
